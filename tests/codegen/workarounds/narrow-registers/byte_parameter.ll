; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: ld\.param\.s8[[:space:]]+%rs
; IN: 8e
; OUT: 7 0 0
define internal void @choose(ptr %out, i8 signext %x) noinline {
  switch i8 %x, label %end [ i8 -114, label %first
                             i8 -57, label %first
                             i8 -91, label %second
                             i8 -2, label %third
                             i8 127, label %third ]
first:
  store volatile i32 7, ptr %out
  br label %end
second:
  %one = getelementptr i32, ptr %out, i64 1
  store volatile i8 %x, ptr %one
  br label %end
third:
  %two = getelementptr i32, ptr %out, i64 2
  store volatile i16 9, ptr %two
  br label %end
end:
  ret void
}

define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load i8, ptr %in
  call void @choose(ptr %out, i8 signext %x)
  ret void
}

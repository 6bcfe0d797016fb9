; HAS: st\.volatile[^;]*8 
; HAS: st\.(relaxed|volatile)[^;]*16 
; IN: 0
; OUT: 1 2
define ptx_kernel void @k(ptr %in, ptr %out) {
  store i32 0, ptr %out
  store volatile i8 1, ptr %out
  %second = getelementptr i8, ptr %out, i64 4
  store i32 0, ptr %second
  store atomic i16 2, ptr %second monotonic, align 2
  ret void
}

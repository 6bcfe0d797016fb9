; The two pointers are equal, and the second lane is read before and after it is written.
; HAS: st\.global.*ld\.global
; IN: 3 8 0 1
; OUT: 4d 0 8 0
define ptx_kernel void @k(ptr %in, ptr %out) {
  %third = getelementptr i8, ptr %in, i64 8
  %zero = load i32, ptr %third
  %fourth = getelementptr i8, ptr %in, i64 12
  %lane = load i32, ptr %fourth
  %same = getelementptr i64, ptr %in, i32 %zero
  %before = load i64, ptr %same
  %vector = load <2 x i32>, ptr %in
  %changed = insertelement <2 x i32> %vector, i32 77, i32 %lane
  store <2 x i32> %changed, ptr %in
  %after = load i64, ptr %same
  %new = lshr i64 %after, 32
  store i64 %new, ptr %out
  %old = lshr i64 %before, 32
  %to = getelementptr i8, ptr %out, i64 8
  store volatile i64 %old, ptr %to
  ret void
}

; The index is 2, which a signed i2 cannot hold.
; LACKS: bfe\.s|shr\.s
; IN: 2 5 6 7
; OUT: 0 0 0 0 7 0 9
define ptx_kernel void @k(ptr %in, ptr %out) {
  %word = load i32, ptr %in, !noundef !{}
  %narrow = trunc i32 %word to i2
  %lane = and i2 %narrow, 2
  %from = getelementptr i8, ptr %in, i64 4
  %read = load <3 x i32>, ptr %from, align 4
  %value = extractelement <3 x i32> %read, i2 %lane
  %to = getelementptr i8, ptr %out, i64 16
  store volatile i32 %value, ptr %to
  %old = load <3 x i32>, ptr %to
  %new = insertelement <3 x i32> %old, i32 9, i2 %lane
  store <3 x i32> %new, ptr %to
  ret void
}

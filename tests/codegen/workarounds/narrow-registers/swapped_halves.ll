; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: ld\.global\.v[24]\.b16
; HAS: or\.b32 %wide1
; IN: 01020384 00000000 11121394 15961718
; OUT: 03840102 00000000 13941112 17181596
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load <2 x i16>, ptr %in
  %swapped = shufflevector <2 x i16> %x, <2 x i16> poison, <2 x i32> <i32 1, i32 0>
  store <2 x i16> %swapped, ptr %out
  %from = getelementptr i8, ptr %in, i64 8
  %to = getelementptr i8, ptr %out, i64 8
  %y = load <4 x i16>, ptr %from
  %both = shufflevector <4 x i16> %y, <4 x i16> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  store <4 x i16> %both, ptr %to
  ret void
}

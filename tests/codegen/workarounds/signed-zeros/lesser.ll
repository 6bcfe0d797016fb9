; LACKS: (min|max)\.f32
; IN: 80000000 00000000
; OUT: 00000000 80000000
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load float, ptr %in, !noundef !{}
  %from = getelementptr i8, ptr %in, i64 4
  %y = load float, ptr %from
  %negative = fcmp olt float %x, 0.0
  %lesser = select i1 %negative, float %x, float 0.0
  store float %lesser, ptr %out
  %below = fcmp nnan olt float %x, %y
  %greater = select i1 %below, float %y, float %x
  %to = getelementptr i8, ptr %out, i64 4
  store float %greater, ptr %to
  ret void
}

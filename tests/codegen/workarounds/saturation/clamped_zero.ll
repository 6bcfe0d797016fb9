; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: min\.f32
; IN: 80000000
; OUT: 80000000
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load float, ptr %in
  %below = call float @llvm.minnum.f32(float %x, float 1.0)
  %clamped = call float @llvm.maxnum.f32(float %below, float -0.0)
  store float %clamped, ptr %out
  ret void
}

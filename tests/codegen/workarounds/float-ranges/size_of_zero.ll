; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: abs\.f32.*abs\.f32
; IN: 7fc00000
; OUT: 0
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load float, ptr %in
  %size = call float @llvm.fabs.f32(float %x)
  %least = call float @llvm.minnum.f32(float %size, float -0.0)
  %zero = call float @llvm.fabs.f32(float %least)
  store float %zero, ptr %out
  ret void
}

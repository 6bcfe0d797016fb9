; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: setp\.g[et]\.f32
; IN: 7fc00000
; OUT: 7 7
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load float, ptr %in
  %size = call float @llvm.fabs.f32(float %x)
  %above = fcmp oge float %size, -1.0
  %first = select i1 %above, i32 5, i32 7
  store volatile i32 %first, ptr %out
  %power = call float @llvm.nvvm.ex2.approx.ftz.f(float %x)
  %alsoAbove = fcmp ogt float %power, -2.0
  %second = select i1 %alsoAbove, i32 5, i32 7
  %next = getelementptr i32, ptr %out, i64 1
  store volatile i32 %second, ptr %next
  ret void
}

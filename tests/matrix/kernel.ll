declare double @__nv_erf(double)
declare float @llvm.exp.f32(float)

define ptx_kernel void @math(ptr %wide, ptr %narrow) {
  %x = load double, ptr %wide
  %erf = call double @__nv_erf(double %x)
  store double %erf, ptr %wide
  %y = load float, ptr %narrow
  %exp = call float @llvm.exp.f32(float %y)
  store float %exp, ptr %narrow
  ret void
}

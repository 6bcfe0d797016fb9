declare float @__nv_sinf(float)

define ptx_kernel void @sine(ptr %value) {
  %x = load float, ptr %value
  %y = call float @__nv_sinf(float %x)
  store float %y, ptr %value
  ret void
}

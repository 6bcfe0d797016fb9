; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: min\.f
; IN: 7e00 7fc00000 0 7ff80000
; OUT: 3c00 3f800000 0 3ff00000
define ptx_kernel void @k(ptr %in, ptr %out) {
  %half.at = getelementptr i8, ptr %in, i64 0
  %half = load half, ptr %half.at
  %half.below = call half @llvm.minnum.f16(half %half, half 1.0)
  %half.clamped = call half @llvm.maxnum.f16(half %half.below, half 0.0)
  %half.to = getelementptr i8, ptr %out, i64 0
  store half %half.clamped, ptr %half.to
  %float.at = getelementptr i8, ptr %in, i64 4
  %float = load float, ptr %float.at
  %float.below = call float @llvm.minnum.f32(float %float, float 1.0)
  %float.clamped = call float @llvm.maxnum.f32(float %float.below, float 0.0)
  %float.to = getelementptr i8, ptr %out, i64 4
  store float %float.clamped, ptr %float.to
  %double.at = getelementptr i8, ptr %in, i64 8
  %double = load double, ptr %double.at
  %double.below = call double @llvm.minnum.f64(double %double, double 1.0)
  %double.clamped = call double @llvm.maxnum.f64(double %double.below, double 0.0)
  %double.to = getelementptr i8, ptr %out, i64 8
  store double %double.clamped, ptr %double.to
  ret void
}

; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: cvt\.rzi\.[su]16
; IN: 443ec6f1 477fff00 c3fa4000 0000d640
; OUT: ffff02fb 0064fe0c
define ptx_kernel void @k(ptr %in, ptr %out) {
  %all = load <4 x float>, ptr %in
  %two = shufflevector <4 x float> %all, <4 x float> poison, <2 x i32> <i32 0, i32 1>
  %unsigned = call <2 x i16> @llvm.fptoui.sat.v2i16.v2f32(<2 x float> %two)
  store <2 x i16> %unsigned, ptr %out
  %third = extractelement <4 x float> %all, i32 2
  %signed = fptosi float %third to i16
  %at4 = getelementptr i8, ptr %out, i64 4
  store i16 %signed, ptr %at4
  %at12 = getelementptr i8, ptr %in, i64 12
  %half = load half, ptr %at12
  %negated = fneg half %half
  %whole = fptoui half %negated to i16
  %at6 = getelementptr i8, ptr %out, i64 6
  store i16 %whole, ptr %at6
  ret void
}

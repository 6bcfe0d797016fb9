; LACKS: neg\.f16x2.*and\.b32
; IN: 7fff7fff
; OUT: c000c000
define ptx_kernel void @k(ptr %in, ptr %out) {
  %bits = load <2 x i16>, ptr %in
  %least = call <2 x i16> @llvm.smin.v2i16(<2 x i16> %bits, <2 x i16> splat (i16 1))
  %sign = bitcast <2 x i16> %least to <2 x half>
  %signed = call <2 x half> @llvm.copysign.v2f16(<2 x half> splat (half 2.0), <2 x half> %sign)
  %negated = fneg <2 x half> %signed
  store <2 x half> %negated, ptr %out
  ret void
}

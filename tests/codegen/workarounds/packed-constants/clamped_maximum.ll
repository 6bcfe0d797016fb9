; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: relu\.s16x2
; IN: 0005fffe
; OUT: 00050000
define ptx_kernel void @k(ptr %in, ptr %out) {
  %pair = load <2 x i16>, ptr %in
  %least = call <2 x i16> @llvm.smin(<2 x i16> %pair, <2 x i16> <i16 9, i16 7>)
  %clamped = call <2 x i16> @llvm.smax(<2 x i16> %least, <2 x i16> zeroinitializer)
  store <2 x i16> %clamped, ptr %out
  ret void
}

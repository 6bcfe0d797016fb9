; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: max(\.NaN)?\.b?f16
; IN: 40003c00 c000bc00 3c003c00 3c003c00 c0004000
; OUT: 44004000 0 4000
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load <4 x half>, ptr %in, align 2
  %second = getelementptr i64, ptr %in, i64 1
  %y = load <4 x half>, ptr %second
  %sum = call <4 x half> @llvm.fma.v4f16(<4 x half> %x, <4 x half> %y, <4 x half> %x)
  %clamped = call <4 x half> @llvm.maximum.v4f16(<4 x half> %sum, <4 x half> zeroinitializer)
  store <4 x half> %clamped, ptr %out
  %third = getelementptr i64, ptr %in, i64 2
  %z = load <2 x bfloat>, ptr %third
  %positive = call <2 x bfloat> @llvm.maxnum.v2bf16(<2 x bfloat> %z, <2 x bfloat> zeroinitializer)
  %after = getelementptr i64, ptr %out, i64 1
  store <2 x bfloat> %positive, ptr %after
  ret void
}

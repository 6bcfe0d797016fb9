; IN: 3c9e 0 4b3a3102 c791
; OUT: 4b3a3102 bc9e
define ptx_kernel void @k(ptr %in, ptr %out) {
  %last = load half, ptr %in
  %at = getelementptr i8, ptr %in, i64 8
  %signs = load <3 x half>, ptr %at
  %sizes = insertelement <3 x half> %signs, half %last, i32 2
  %result = call <3 x half> @llvm.copysign.v3f16(<3 x half> %sizes, <3 x half> %signs)
  store <3 x half> %result, ptr %out
  ret void
}

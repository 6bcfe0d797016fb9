; ARCH: sm_100
; FROM-LLVM: 20
define ptx_kernel void @k(ptr %in, ptr %out) {
  %words = load <2 x i32>, ptr %in
  %swapped = call <2 x i32> @llvm.bswap.v2i32(<2 x i32> %words)
  store <2 x i32> %swapped, ptr %out
  ret void
}

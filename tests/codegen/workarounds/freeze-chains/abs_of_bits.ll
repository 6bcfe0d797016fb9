; LEVEL: 0
; IN: 9
; OUT: 9
define ptx_kernel void @k(ptr %in, ptr %out) {
  %bits = load <8 x i1>, ptr %in
  %sizes = call <8 x i1> @llvm.abs.v8i1(<8 x i1> %bits, i1 false)
  %smaller = icmp sle <8 x i1> %sizes, %bits
  %greater = select <8 x i1> %smaller, <8 x i1> %bits, <8 x i1> %sizes
  store <8 x i1> %greater, ptr %out
  ret void
}

; FROM-LLVM: 22
; LACKS: st\.global.*ld\.global
; IN: 1 2 3 4
; OUT: 1 2 9 9
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load volatile <4 x i32>, ptr %in
  %mask = icmp ult <4 x i32> %x, splat (i32 3)
  %old = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %in, <4 x i1> %mask, <4 x i32> zeroinitializer)
  store <4 x i32> splat (i32 7), ptr %in
  %result = select <4 x i1> %mask, <4 x i32> %old, <4 x i32> splat (i32 9)
  store <4 x i32> %result, ptr %out
  ret void
}

; HAS: %r[0-9]+, 0[};]
; IN: 12345678 9abcdef0
; OUT: 12 0
define ptx_kernel void @k(ptr %in, ptr %out) {
  %words = load <2 x i32>, ptr %in
  %tops = call <2 x i32> @llvm.fshl.v2i32(<2 x i32> zeroinitializer, <2 x i32> %words, <2 x i32> <i32 8, i32 0>)
  store <2 x i32> %tops, ptr %out
  ret void
}

; FROM-LLVM: 22
; IN: ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff
; OUT: 401 4010000 0 401 4010000 0 401 4010000 0 401 4010000 0
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load <8 x i48>, ptr %in, align 16
  %masked = and <8 x i48> %x, splat (i48 1025)
  %words = bitcast <8 x i48> %masked to <12 x i32>
  store <12 x i32> %words, ptr %out, align 16
  ret void
}

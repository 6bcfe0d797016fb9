; ARCH: sm_100
; FROM-LLVM: 20
define ptx_kernel void @k(ptr %in, ptr %out) noinline optnone {
  %words = load <2 x i32>, ptr %in
  %bits = trunc <2 x i32> %words to <2 x i1>
  store <2 x i1> %bits, ptr %out
  ret void
}

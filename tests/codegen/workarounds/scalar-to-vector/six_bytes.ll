; NOT-IN-HOST: it changes ptxkit's own target machine
; ARCH: sm_100
define ptx_kernel void @k(ptr %in, ptr %out) noinline optnone {
  %bytes = load [2 x <3 x i16>], ptr %in, align 1
  store [2 x <3 x i16>] %bytes, ptr %out, align 8
  ret void
}

; HAS: st\.global
; IN: 3f800000
; OUT: 80000000
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load float, ptr %in
  %zero = fdiv float %x, 0x7FF0000000000000
  %result = fneg nnan ninf float %zero
  store float %result, ptr %out
  ret void
}

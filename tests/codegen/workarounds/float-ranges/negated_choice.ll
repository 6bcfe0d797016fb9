; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: neg\.f64
; IN: 0
; OUT: 0 80000000
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load volatile i32, ptr %in
  %y = load volatile i32, ptr %in
  %first = icmp sgt i32 %x, 5
  %second = icmp ne i32 %y, 9
  %both = and i1 %first, %second
  %real = uitofp i1 %both to double
  %negated = fneg double %real
  store double %negated, ptr %out
  ret void
}

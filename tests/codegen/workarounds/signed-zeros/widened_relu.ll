; LACKS: setp\.le\.|setp\.gtu\.|max\.
; IN: 80000000
; OUT: 0 80000000
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load float, ptr %in
  %negative = fcmp olt float %x, 0.0
  %wide = fpext float %x to double
  %result = select i1 %negative, double 0.0, double %wide
  store double %result, ptr %out
  ret void
}

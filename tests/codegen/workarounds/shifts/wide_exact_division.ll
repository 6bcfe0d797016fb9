; ONLY-IN-HOST: ptxkit's optimiser turns it into a shift, and only -O0 has it
; IN: ffffffd0 ffffffff ffffffff ffffffff
; OUT: fffffffd ffffffff ffffffff ffffffff
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load i128, ptr %in
  %quotient = sdiv exact i128 %x, 16
  store i128 %quotient, ptr %out
  ret void
}

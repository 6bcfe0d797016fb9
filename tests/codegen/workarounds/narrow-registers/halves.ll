; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; HAS: mad\.lo\.u32
; IN: 40003c00
; OUT: 4400c400
define ptx_kernel void @k(ptr %in, ptr %out) {
  %pair = load <2 x half>, ptr %in
  %negated = fneg <2 x half> %pair
  %mixed = shufflevector <2 x half> %negated, <2 x half> %pair, <2 x i32> <i32 1, i32 3>
  %twice = fadd <2 x half> %mixed, %mixed
  store <2 x half> %twice, ptr %out
  ret void
}

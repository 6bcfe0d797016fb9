; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: selp\.f32
; IN: 0
; OUT: 80000000
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load float, ptr %in
  %large = fcmp ogt float %x, 3.0
  %chosen = select i1 %large, float 1.0, float -0.0
  store float %chosen, ptr %out
  ret void
}

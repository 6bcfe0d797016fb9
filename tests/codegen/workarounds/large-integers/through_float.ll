; NOT-IN-HOST: the two conversions meet only in the optimiser
; HAS: cvt\.rn\.f16\.
; IN: 840000
; OUT: 7f800000
define internal float @rounded(float %x) {
  %half = fptrunc float %x to half
  %float = fpext half %half to float
  %twice = fadd float %float, %float
  ret float %twice
}

define ptx_kernel void @k(ptr %in, ptr %out) {
  %word = load i32, ptr %in
  %byte = and i32 %word, u0xff0000
  %exact = uitofp i32 %byte to float
  %result = call float @rounded(float %exact)
  store float %result, ptr %out
  ret void
}

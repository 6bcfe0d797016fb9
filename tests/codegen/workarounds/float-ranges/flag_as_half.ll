; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: cvt\.f32\.f16[[:space:]]+%r[0-9]+, %rs
; IN: 5
; OUT: 33800000
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load i32, ptr %in
  %above = icmp ugt i32 %x, 4
  %bits = zext i1 %above to i16
  %tiny = bitcast i16 %bits to half
  %wide = fpext half %tiny to float
  store float %wide, ptr %out
  ret void
}

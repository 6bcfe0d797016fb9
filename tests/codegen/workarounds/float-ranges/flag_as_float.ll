; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: cvt\.rni\.f32\.f32[[:space:]]+%r[0-9]+, %r
; IN: 5
; OUT: 0
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load i32, ptr %in
  %above = icmp ugt i32 %x, 4
  %bits = zext i1 %above to i32
  %tiny = bitcast i32 %bits to float
  %rounded = call float @llvm.rint.f32(float %tiny)
  store float %rounded, ptr %out
  ret void
}

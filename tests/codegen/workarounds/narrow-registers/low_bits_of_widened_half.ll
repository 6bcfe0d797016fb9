; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: cvt\.rzi\.s[0-9]+\.f16[[:space:]]+%[a-z0-9]+, %rs
; IN: 5808
; OUT: 0
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load half, ptr %in
  %wide = fpext half %x to float
  %bits = bitcast float %wide to i32
  %low = trunc i32 %bits to i16
  %zero = bitcast i16 %low to half
  %whole = fptosi half %zero to i16
  store i16 %whole, ptr %out
  ret void
}

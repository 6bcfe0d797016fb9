; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: shl\.b64
; IN: 0 80000000
; OUT: ffffffff ffffffff
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load i64, ptr %in
  %sign = ashr i64 %x, 63
  %twice = shl i64 %x, 1
  %sum = add i64 %twice, %sign
  store i64 %sum, ptr %out
  ret void
}

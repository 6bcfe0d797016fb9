; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: mul\.[a-z]+\.s32[^;]*-2147483648
; IN: 0
; OUT: 0 0
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load volatile i32, ptr %in
  %z = load volatile i32, ptr %in
  %wide = sext i32 %x to i64
  %product = mul i64 %wide, -2147483648
  %high = lshr i64 %product, 32
  %other = zext i32 %z to i64
  %difference = sub i64 %high, %other
  store i64 %difference, ptr %out
  ret void
}

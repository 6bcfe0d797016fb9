; IN: 8000
; OUT: 1
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load bfloat, ptr %in
  %doubled = fmul bfloat %x, 2.0
  %same = bitcast bfloat %doubled to half
  %isZero = fcmp oeq half %same, 0.0
  %word = zext i1 %isZero to i32
  store i32 %word, ptr %out
  ret void
}

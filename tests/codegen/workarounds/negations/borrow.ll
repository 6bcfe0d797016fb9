; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: abs\.s64
; IN: 0 0
; OUT: 1 0 0 0
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load i64, ptr %in
  %size = call i64 @llvm.abs.i64(i64 %x, i1 false)
  %wide = zext i64 %size to i128
  %difference = sub i128 1, %wide
  store i128 %difference, ptr %out
  ret void
}

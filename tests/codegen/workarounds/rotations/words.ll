; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: mov\.b64[[:space:]]+%rd[0-9]+, \{
; IN: 3 0 5 7
; OUT: fffffff9 ffffffc1
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load volatile i64, ptr %in
  %zeros = call i64 @llvm.ctlz.i64(i64 %x, i1 false)
  %many = icmp ugt i64 %zeros, %x
  br i1 %many, label %shift, label %done
shift:
  store volatile i8 0, ptr %out
  %second = getelementptr i64, ptr %in, i64 1
  %y = load volatile i64, ptr %second
  %shifted = call i64 @llvm.fshr.i64(i64 %zeros, i64 %y, i64 32)
  br label %done
done:
  %chosen = phi i64 [%zeros, %0], [%shifted, %shift]
  %negated = sub i64 0, %chosen
  store volatile i64 %negated, ptr %out
  ret void
}

; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: mov\.b64[[:space:]]+%rd[0-9]+, 0;
; IN: 0 0 5 0
; OUT: 5 0
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load volatile i16, ptr %in
  %second = getelementptr i64, ptr %in, i64 1
  %y = load volatile i64, ptr %second
  %none = icmp eq i16 %x, 0
  br i1 %none, label %clear, label %multiply
clear:
  store volatile i8 0, ptr %out
  br label %done
multiply:
  %wide = zext i16 %x to i64
  %square = mul i64 %wide, %wide
  br label %done
done:
  %chosen = phi i64 [0, %clear], [%square, %multiply]
  %sum = add i64 %chosen, %y
  store volatile i64 %sum, ptr %out
  ret void
}

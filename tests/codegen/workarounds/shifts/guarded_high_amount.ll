; The amount's low half is known to be small, but not its high half.
; HAS: setp
; IN: 5 0 1 1
; OUT: 0 0
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load i64, ptr %in
  %from = getelementptr i8, ptr %in, i64 8
  %y = load i64, ptr %from
  %amount = and i64 %y, -4294967233
  %shifted = shl i64 %x, %amount
  %fits = icmp ult i64 %amount, 64
  %result = select i1 %fits, i64 %shifted, i64 0
  store i64 %result, ptr %out
  ret void
}

; Only one bit of the upper word is used, which the back end takes for the sign.
; HAS: shr\.s64
; IN: a 0 0 80000000 40 0 0 0
; OUT: 1
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load i128, ptr %in
  %from = getelementptr i8, ptr %in, i64 16
  %amount = load i128, ptr %from
  %shifted = ashr i128 %x, %amount
  %kept = trunc i128 %shifted to i65
  %negative = icmp slt i65 %kept, 0
  %result = zext i1 %negative to i32
  store i32 %result, ptr %out
  ret void
}

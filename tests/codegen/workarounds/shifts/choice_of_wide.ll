; The back end makes one shift of the two.
; LACKS: selp[^;]*72, 8
; IN: a 0 0 80000000 1
; OUT: 1
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load i128, ptr %in
  %from = getelementptr i8, ptr %in, i64 16
  %far = load i1, ptr %from
  %little = ashr i128 %x, 8
  %much = ashr i128 %x, 72
  %shifted = select i1 %far, i128 %much, i128 %little
  %kept = trunc i128 %shifted to i65
  %negative = icmp slt i65 %kept, 0
  %result = zext i1 %negative to i32
  store i32 %result, ptr %out
  ret void
}

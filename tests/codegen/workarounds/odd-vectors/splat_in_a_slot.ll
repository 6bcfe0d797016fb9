; LACKS: 4456516
; OUT: 44000044 00440000 00004400
define ptx_kernel void @k(ptr %in, ptr %out) {
  %slot = alloca [16 x i8], align 16
  store <4 x i24> splat (i24 68), ptr %slot, align 16
  %halves = load <6 x i16>, ptr %slot, align 16
  store <6 x i16> %halves, ptr %out, align 16
  ret void
}

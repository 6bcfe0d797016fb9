; HAS: 16843009
define ptx_kernel void @k(ptr noalias %in, ptr noalias %out) {
  ; With no stack slot, ptxkit leaves memcpyopt out.
  %slot = alloca i32
  store volatile i32 0, ptr %slot
  call void @llvm.memset.p0.i64(ptr align 4 %out, i8 1, i64 12, i1 true)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %out, ptr align 4 %in, i64 12, i1 false)
  ret void
}

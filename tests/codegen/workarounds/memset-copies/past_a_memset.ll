; The last word of the source is not filled.
; HAS: ld\.global[^;]*\+[48]\]
; IN: 7
; OUT: 1010101 1010101 7
define ptx_kernel void @k(ptr %in, ptr %out) {
  ; With no stack slot, ptxkit leaves memcpyopt out.
  %slot = alloca i32
  store volatile i32 0, ptr %slot
  %word = load i32, ptr %in
  %last = getelementptr i8, ptr %out, i64 12
  store i32 %word, ptr %last
  call void @llvm.memset.p0.i64(ptr align 4 %out, i8 1, i64 12, i1 false)
  %from = getelementptr i8, ptr %out, i64 4
  call void @llvm.memmove.p0.p0.i64(ptr align 4 %out, ptr align 4 %from, i64 12, i1 false)
  ret void
}

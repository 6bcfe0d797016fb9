; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: abs\.s32
; IN: 80000000
; OUT: 4f000000
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load i32, ptr %in
  %size = call i32 @llvm.abs.i32(i32 %x, i1 false)
  %real = uitofp i32 %size to float
  store float %real, ptr %out
  ret void
}

; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: 0x5410
; LACKS: mov\.b32[[:space:]]+%r[0-9]+, \{
; IN: 40003c00 44004200
; OUT: 40004400 44004000
@kept = addrspace(1) global [6 x half] zeroinitializer, align 16

define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load <4 x half>, ptr %in
  %twice = fadd <4 x half> %x, %x
  %mixed = shufflevector <4 x half> %twice, <4 x half> %x,
                         <6 x i32> <i32 7, i32 0, i32 5, i32 7, i32 1, i32 1>
  store <6 x half> %mixed, ptr addrspace(1) @kept, align 16
  %first = load volatile i64, ptr addrspace(1) @kept
  store i64 %first, ptr %out
  ret void
}

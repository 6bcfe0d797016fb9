; LACKS: cvt\.rn\.f16\.[us]
; IN: 00000009
; OUT: 00003c00 3c000000 0000bc00 bc000000
define ptx_kernel void @k(ptr %in, ptr %out) {
  %all = load <16 x i1>, ptr %in, align 2
  %bits = shufflevector <16 x i1> %all, <16 x i1> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %ones = uitofp <4 x i1> %bits to <4 x half>
  %negative = sitofp <4 x i1> %bits to <4 x half>
  store <4 x half> %ones, ptr %out
  %next = getelementptr i8, ptr %out, i64 8
  store <4 x half> %negative, ptr %next
  ret void
}

; NOT-IN-HOST: it changes a function of ptxkit's own LLVM
; LEVEL: 0
; IN: 1
; OUT: 1
define ptx_kernel void @k(ptr %in, ptr %out) {
  %p = load volatile i1, ptr %in
  %q = load volatile i1, ptr %in
  %v0 = call i1 @llvm.uadd.sat.i1(i1 %q, i1 %q)
  %v1c = icmp sgt i1 %q, %p
  %v1 = select i1 %v1c, i1 %p, i1 %q
  %v2c = icmp sgt i1 %v0, %p
  %v2 = select i1 %v2c, i1 %p, i1 %p
  %v3 = call i1 @llvm.bitreverse.i1(i1 %v2)
  %v4 = freeze i1 %v3
  %v5c = icmp sge i1 %v1, %v3
  %v5 = select i1 %v5c, i1 %v3, i1 %v2
  %v6c = icmp ule i1 %v4, %v5
  %v6 = select i1 %v6c, i1 %v4, i1 %v3
  %v7 = freeze i1 %v3
  store volatile i1 %v3, ptr %out
  store volatile i1 %v5, ptr %out
  store volatile i1 %v6, ptr %out
  store i1 %v7, ptr %out
  ret void
}

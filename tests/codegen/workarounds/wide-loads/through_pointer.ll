; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; ARCH: sm_100
; HAS: ld\.global\.v2\.b64[^;]*\+48\].*\.entry k\(.*ld\.global\.v4\.b64
define void @copy(ptr addrspace(1) %p) {
  %second = getelementptr <8 x i32>, ptr addrspace(1) %p, i64 1
  %words = load <8 x i32>, ptr addrspace(1) %second
  store <8 x i32> %words, ptr addrspace(1) %p
  ret void
}

define void @other(ptr addrspace(1) %p) {
  ret void
}

define ptx_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %words = load <8 x i32>, ptr addrspace(1) %in
  store <8 x i32> %words, ptr addrspace(1) %out
  store ptr @copy, ptr addrspace(1) %in
  ret void
}

define ptx_kernel void @second(ptr %out) {
  store ptr @other, ptr %out
  ret void
}

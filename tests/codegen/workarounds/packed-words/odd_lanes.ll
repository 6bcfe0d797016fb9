; ARCH: sm_100
; FROM-LLVM: 20
; LACKS: \[%SP\+1[67]\]
define ptx_kernel void @k(ptr %in, ptr %out, <5 x i24> %given) noinline optnone {
  %which = load i1, ptr %in
  %lanes = select i1 %which, <5 x i24> %given, <5 x i24> zeroinitializer
  store <5 x i24> %lanes, ptr %out
  ret void
}

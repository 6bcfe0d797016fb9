; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: st\.param\.v[24]\.b16
; IN: 11112222 33334444
; OUT: 11112222 33334444 22224444 33331111
define void @keep(ptr %out, <4 x i16> %lanes) noinline {
  %to = getelementptr i8, ptr %out, i64 8
  store <4 x i16> %lanes, ptr %to
  ret void
}

define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load <4 x i16>, ptr %in
  %mixed = shufflevector <4 x i16> %x, <4 x i16> poison, <4 x i32> <i32 2, i32 0, i32 1, i32 3>
  call void @keep(ptr %out, <4 x i16> %mixed)
  store <4 x i16> %x, ptr %out
  ret void
}

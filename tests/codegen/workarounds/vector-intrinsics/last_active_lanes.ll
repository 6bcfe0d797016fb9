; LACKS: \{1, 0, 1, 1\}
; IN: fffffffe ffffffff
; OUT: 1 0 0 0 1 0 0 0
define ptx_kernel void @k(ptr %in, ptr %out) {
  %first = load i32, ptr %in
  %from = getelementptr i8, ptr %in, i64 4
  %end = load i32, ptr %from
  %mask = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 %first, i32 %end)
  %words = zext <4 x i1> %mask to <4 x i32>
  store <4 x i32> %words, ptr %out
  %known = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i64(i64 -2, i64 -1)
  %more = zext <4 x i1> %known to <4 x i32>
  %to = getelementptr i8, ptr %out, i64 16
  store <4 x i32> %more, ptr %to
  ret void
}

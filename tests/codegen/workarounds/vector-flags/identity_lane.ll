; The vector's first lane does not wrap, but the sum before it does.
; HAS: setp
; IN: ffffffff
; OUT: 1
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load i32, ptr %in
  %sum = add i32 %x, 1
  %lanes = insertelement <2 x i32> zeroinitializer, i32 %sum, i64 0
  %more = add nuw <2 x i32> %lanes, <i32 0, i32 3>
  %to = getelementptr i8, ptr %out, i64 8
  store <2 x i32> %more, ptr %to
  %wrapped = icmp eq i32 %sum, 0
  %result = zext i1 %wrapped to i32
  store i32 %result, ptr %out
  ret void
}

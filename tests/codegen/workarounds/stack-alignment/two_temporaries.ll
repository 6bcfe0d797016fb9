; HAS: \.local \.align 16
; IN: 1 1
; OUT: 2
define internal void @fill16(ptr nocapture %to) noinline nounwind {
  store <4 x i32> <i32 1, i32 2, i32 3, i32 4>, ptr %to, align 16
  ret void
}

define internal void @fill4(ptr nocapture %to) noinline nounwind {
  store <4 x i32> <i32 5, i32 6, i32 7, i32 8>, ptr %to, align 4
  ret void
}

define ptx_kernel void @k(ptr %in, ptr %out) {
entry:
  %aligned = alloca [16 x i8], align 16
  %loose = alloca [16 x i8], align 4
  %result = alloca [16 x i8], align 1
  %which = load i1, ptr %in
  br i1 %which, label %first, label %second
first:
  call void @fill16(ptr %aligned)
  call void @llvm.memcpy.p0.p0.i64(ptr %result, ptr %aligned, i64 16, i1 false)
  br label %done
second:
  call void @fill4(ptr %loose)
  call void @llvm.memcpy.p0.p0.i64(ptr %result, ptr %loose, i64 16, i1 false)
  br label %done
done:
  %from = getelementptr i8, ptr %in, i64 4
  %index = load i32, ptr %from
  %at = getelementptr i32, ptr %result, i32 %index
  %byte = load i8, ptr %at
  store i8 %byte, ptr %out
  ret void
}

; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; HAS: %lanemask_eq
; IN: a b c d 2 1
; OUT: a b 63 d b
define void @replace(ptr %in, ptr %out, i32 %index) noinline {
  %array = alloca [4 x i32], align 16
  call void @llvm.memcpy(ptr align 16 %array, ptr align 4 %in, i64 16, i1 false)
  %element = getelementptr i32, ptr %array, i32 %index
  store i32 99, ptr %element
  call void @llvm.memcpy(ptr align 4 %out, ptr align 16 %array, i64 16, i1 false)
  ret void
}

define ptx_kernel void @k(ptr %in, ptr %out) {
  %array = alloca [4 x i32], align 16
  %indices = getelementptr i32, ptr %in, i32 4
  %both = load <2 x i32>, ptr %indices
  %first = extractelement <2 x i32> %both, i32 0
  %second = extractelement <2 x i32> %both, i32 1
  call void @replace(ptr %in, ptr %array, i32 %first)
  call void @llvm.memcpy(ptr align 4 %out, ptr align 16 %array, i64 16, i1 false)
  %element = getelementptr i32, ptr %array, i32 %second
  %value = load i32, ptr %element
  %last = getelementptr i32, ptr %out, i32 4
  store i32 %value, ptr %last
  ret void
}

; HAS: __local_depot
; IN: 1 2 3 4
; OUT: 2
define i32 @pick(ptr %table, i32 %i) noinline {
  %local = addrspacecast ptr %table to ptr addrspace(5)
  %at = getelementptr inbounds i32, ptr addrspace(5) %local, i32 %i
  %word = load i32, ptr addrspace(5) %at
  ret i32 %word
}

define ptx_kernel void @k(ptr %in, ptr %out) {
  %copy = alloca [4 x i32], align 4
  %i = load i32, ptr %in
  call void @llvm.memcpy(ptr align 4 %copy, ptr align 4 %in, i64 16, i1 false)
  %word = call i32 @pick(ptr %copy, i32 %i)
  store i32 %word, ptr %out
  ret void
}

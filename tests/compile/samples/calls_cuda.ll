; With calls_ir.cu: each unit calls the other, and each has a private @table.
target triple = "nvptx64-nvidia-cuda"

@table = internal addrspace(1) constant [2 x i32] [i32 10, i32 20]
@bias = external addrspace(1) global i32

declare i32 @in_cuda(i32)

define i32 @in_ir(i32 %index) {
  %at = getelementptr i32, ptr addrspace(1) @table, i32 %index
  %value = load i32, ptr addrspace(1) %at
  ret i32 %value
}

define ptx_kernel void @mixed(ptr %out, i32 %index) {
  %value = call i32 @in_cuda(i32 %index)
  %bias = load i32, ptr addrspace(1) @bias
  %sum = add i32 %value, %bias
  store i32 %sum, ptr %out
  ret void
}

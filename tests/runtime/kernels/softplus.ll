; y[i] = scale * log(1 + exp(x[i])), with both functions from libdevice.
target triple = "nvptx64-nvidia-cuda"

declare float @__nv_expf(float)
declare float @__nv_log1pf(float)
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()

define ptx_kernel void @softplus(ptr %x, ptr %y, float %scale, i32 %n) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %threads = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %first = mul i32 %block, %threads
  %i = add i32 %first, %thread
  %inside = icmp slt i32 %i, %n
  br i1 %inside, label %compute, label %done

compute:
  %from = getelementptr float, ptr %x, i32 %i
  %value = load float, ptr %from
  %exp = call float @__nv_expf(float %value)
  %log = call float @__nv_log1pf(float %exp)
  %scaled = fmul float %log, %scale
  %to = getelementptr float, ptr %y, i32 %i
  store float %scaled, ptr %to
  br label %done

done:
  ret void
}

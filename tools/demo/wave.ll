; y[i] = sin(x[i]) * exp(-x[i]), through an LLVM intrinsic and through libdevice by name.
declare float @__nv_expf(float)

define ptx_kernel void @wave(ptr %x, ptr %y, i32 %n) {
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %width = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = mul i32 %block, %width
  %i = add i32 %first, %thread
  %inside = icmp slt i32 %i, %n
  br i1 %inside, label %work, label %end
work:
  %from = getelementptr float, ptr %x, i32 %i
  %value = load float, ptr %from
  %sine = call float @llvm.sin.f32(float %value)
  %negated = fneg float %value
  %decay = call float @__nv_expf(float %negated)
  %result = fmul float %sine, %decay
  %to = getelementptr float, ptr %y, i32 %i
  store float %result, ptr %to
  br label %end
end:
  ret void
}

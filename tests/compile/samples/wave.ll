; out[i] = sin(in[i]) * gain, for i < count
target triple = "nvptx64-nvidia-cuda"

declare float @__nv_sinf(float)
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define ptx_kernel void @wave(ptr %out, ptr %in, float %gain, i32 %count) {
entry:
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %inside = icmp slt i32 %i, %count
  br i1 %inside, label %body, label %done

body:
  %from = getelementptr float, ptr %in, i32 %i
  %x = load float, ptr %from, align 4
  %sine = call float @__nv_sinf(float %x)
  %y = fmul float %sine, %gain
  %to = getelementptr float, ptr %out, i32 %i
  store float %y, ptr %to, align 4
  br label %done

done:
  ret void
}

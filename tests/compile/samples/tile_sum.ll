; Sums 64 values through shared memory. It has a loop, a struct, a vector, a global and metadata.
target triple = "nvptx64-nvidia-cuda"

%Scale = type { double, i8 }

@tile = internal addrspace(3) global [64 x float] undef, align 4
@total.sum = addrspace(1) global double 0.0, align 8

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.nvvm.barrier0()
declare <2 x float> @llvm.exp.v2f32(<2 x float>)

define void @tile.sum(i8 %shift, ptr byval(%Scale) align 8 %scale, ptr addrspace(1) %in) {
entry:
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %from = getelementptr <2 x float>, ptr addrspace(1) %in, i32 %i
  %pair = load <2 x float>, ptr addrspace(1) %from, align 8
  %grown = call <2 x float> @llvm.exp.v2f32(<2 x float> %pair)
  %lane = and i8 %shift, 1
  %picked = extractelement <2 x float> %grown, i8 %lane
  %slot = getelementptr float, ptr addrspace(3) @tile, i32 %i
  store float %picked, ptr addrspace(3) %slot, align 4
  call void @llvm.nvvm.barrier0()
  br label %loop

loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %more, %loop ]
  %at = getelementptr float, ptr addrspace(3) @tile, i32 %k
  %term = load float, ptr addrspace(3) %at, align 4
  %more = fadd float %sum, %term
  %next = add nuw i32 %k, 1
  %last = icmp eq i32 %next, 64
  br i1 %last, label %done, label %loop

done:
  %wide = fpext float %more to double
  %factor = load double, ptr %scale, align 8
  %scaled = fmul double %wide, %factor
  store double %scaled, ptr addrspace(1) @total.sum, align 8
  ret void
}

!nvvm.annotations = !{!0, !1}
!0 = !{ptr @tile.sum, !"kernel", i32 1}
!1 = !{ptr @tile.sum, !"reqntidx", i32 64}

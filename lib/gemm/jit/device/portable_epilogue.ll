; The portable GEMM's epilogue, from sums in shared memory. It is one template with portable_gemm.ll.

; As in operands.h: d, c, bias, residual, scaleA, scaleB, epilogueData, partials, alpha, beta, a, b.
%Operands = type {ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, float, float, ptr, ptr}
; Adjacent columns of one row: in shared memory, in registers and in D.
%Shared = type <${kSumsPerRun} x float>
%Run = type <${kRun} x float>
%Stored = type <${kRun} x ${kOutputType}>

declare float @__nv_expf(float)

; Elements of D's type, or zeros if they are not wanted.
define internal %Run @loadRun(i1 %isWanted, ptr %matrix, i64 %index) alwaysinline {
  br i1 %isWanted, label %load, label %skip
load:
  %place = getelementptr ${kOutputType}, ptr %matrix, i64 %index
  %stored = load %Stored, ptr %place
  %run = ${kWiden} %Stored %stored to %Run
  ret %Run %run
skip:
  ret %Run splat (float -0.0)
}

define internal %Run @repeat(float %value) alwaysinline {
  %first = insertelement %Run poison, float %value, i32 0
  %run = shufflevector %Run %first, %Run poison, <${kRun} x i32> zeroinitializer
  ret %Run %run
}

define internal float @timesSigmoid(float %x, float %t) alwaysinline {
  %negated = fneg float %t
  %power = call float @__nv_expf(float %negated)
  %divisor = fadd float %power, 1.0
  %result = fdiv float %x, %divisor
  ret float %result
}

define internal float @activate(float %x, float %up) alwaysinline {
  switch i32 ${kActivation}, label %none [i32 1, label %relu  i32 2, label %gelu  i32 3, label %silu  i32 4, label %silu]
none:
  ret float %x
relu:
  %isNegative = fcmp olt float %x, 0.0
  %clipped = select i1 %isNegative, float 0.0, float %x
  ret float %clipped
gelu:
  ; 2 sqrt(2 / pi) x (1 + 0.044715 x^2)
  %square = fmul float %x, %x
  %factor = call float @llvm.fma.f32(float %square, float 0x3FB2444F20000000, float 0x3FF9884540000000)
  %t = fmul float %x, %factor
  %gelued = call float @timesSigmoid(float %x, float %t)
  ret float %gelued
silu:
  %gate = call float @timesSigmoid(float %x, float %x)
  %gated = fmul float %gate, %up
  %result = select i1 ${kSwiGlu}, float %gated, float %gate
  ret float %result
}

define internal void @activateElement(ptr %activated, %Run %run, %Run %upRun, i32 %index) alwaysinline {
  %x = extractelement %Run %run, i32 %index
  %up = extractelement %Run %upRun, i32 %index
  %value = call float @activate(float %x, float %up)
  %place = getelementptr float, ptr %activated, i32 %index
  store float %value, ptr %place
  ret void
}

define internal float @productScale(%Operands %operands) alwaysinline {
  %alpha = extractvalue %Operands %operands, 8
  br i1 ${kScaled}, label %scaled, label %plain
scaled:
  %placeA = extractvalue %Operands %operands, 4
  %placeB = extractvalue %Operands %operands, 5
  %scaleA = load float, ptr %placeA
  %scaleB = load float, ptr %placeB
  %withA = fmul float %alpha, %scaleA
  %scale = fmul float %withA, %scaleB
  ret float %scale
plain:
  ret float %alpha
}

define internal void @finishRun(%Operands %operands, i64 %batch, i64 %row, i64 %column, %Run %scale, %Run %sum, %Run %upSum) alwaysinline {
  %elements = alloca %Run
  %d = extractvalue %Operands %operands, 0
  %c = extractvalue %Operands %operands, 1
  %bias = extractvalue %Operands %operands, 2
  %residual = extractvalue %Operands %operands, 3
  %beta = extractvalue %Operands %operands, 9
  %matrixStart = mul i64 %batch, ${kStrideD}
  %inMatrix = mul i64 %row, ${kLdd}
  %rowStart = add i64 %matrixStart, %inMatrix
  %index = add i64 %rowStart, %column
  %upColumn = add i64 %column, ${kColumns}
  %hasBeta = fcmp une float %beta, 0.0
  %readsC = and i1 %hasBeta, ${kAddend}
  %readsUpBias = and i1 ${kBias}, ${kSwiGlu}
  %cRun = call %Run @loadRun(i1 %readsC, ptr %c, i64 %index)
  %biasRun = call %Run @loadRun(i1 ${kBias}, ptr %bias, i64 %column)
  %upBias = call %Run @loadRun(i1 %readsUpBias, ptr %bias, i64 %upColumn)
  %residualRun = call %Run @loadRun(i1 ${kResidual}, ptr %residual, i64 %index)
  %betas = call %Run @repeat(float %beta)
  %product = fmul %Run %sum, %scale
  %withC = call %Run @llvm.fma.v${kRun}f32(%Run %betas, %Run %cRun, %Run %product)
  %chosen = select i1 %readsC, %Run %withC, %Run %product
  %biased = fadd %Run %chosen, %biasRun
  %up = call %Run @llvm.fma.v${kRun}f32(%Run %upSum, %Run %scale, %Run %upBias)
  call void @activateElement(ptr %elements, %Run %biased, %Run %up, i32 $each{kRun})
  %activated = load %Run, ptr %elements
  %run = fadd %Run %activated, %residualRun
  %rounded = ${kNarrow} %Run %run to %Stored
  %place = getelementptr ${kOutputType}, ptr %d, i64 %index
  store %Stored %rounded, ptr %place
  ret void
}

; For finish.cu, which takes SwiGLU's up columns from the second half of the row.
define internal void @storePartial(%Operands %operands, i64 %part, i64 %row, i64 %column, %Run %sum, %Run %upSum) alwaysinline {
  %partials = extractvalue %Operands %operands, 7
  %place = getelementptr [${kM} x [${kPartialPitch} x float]], ptr %partials, i64 %part, i64 %row, i64 %column
  store %Run %sum, ptr %place
  br i1 ${kSwiGlu}, label %up, label %end
up:
  %upPlace = getelementptr float, ptr %place, i64 ${kHalfPartialPitch}
  store %Run %upSum, ptr %upPlace
  br label %end
end:
  ret void
}

; With SwiGLU, each gate's sum is followed by its up's.
define internal void @readSum(ptr %sums, ptr %upSums, %Shared %shared, i32 %index) alwaysinline {
  %gateIndex = mul i32 %index, ${kHalves}
  %upIndex = add i32 %gateIndex, ${kLastHalf}
  %sum = extractelement %Shared %shared, i32 %gateIndex
  %upSum = extractelement %Shared %shared, i32 %upIndex
  %place = getelementptr float, ptr %sums, i32 %index
  %upPlace = getelementptr float, ptr %upSums, i32 %index
  store float %sum, ptr %place
  store float %upSum, ptr %upPlace
  ret void
}

; Adjacent threads take adjacent runs.
define internal void @finishTile(%Operands %operands, i32 %batch, i32 %part, i32 %firstRow, i32 %firstColumn) alwaysinline {
start:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %sums = alloca %Run
  %upSums = alloca %Run
  %oneScale = call float @productScale(%Operands %operands)
  %scale = call %Run @repeat(float %oneScale)
  %startRow = udiv i32 %thread, ${kRunsPerRow}
  %run = urem i32 %thread, ${kRunsPerRow}
  %tileColumn = mul i32 %run, ${kRun}
  %column = add i32 %firstColumn, %tileColumn
  %rowsLeft = sub i32 ${kM}, %firstRow
  %rows = call i32 @llvm.umin.i32(i32 %rowsLeft, i32 ${kTileM})
  %isInside = icmp ult i32 %column, ${kColumns}
  br i1 %isInside, label %check, label %end
check:
  %tileRow = phi i32 [%startRow, %start], [%nextRow, %direct], [%nextRow, %partial]
  %isLeft = icmp ult i32 %tileRow, %rows
  br i1 %isLeft, label %element, label %end
element:
  %rowPlace = getelementptr [${kSumPitch} x float], ptr addrspace(3) @shared, i32 %tileRow
  %place = getelementptr %Shared, ptr addrspace(3) %rowPlace, i32 %run
  %shared = load %Shared, ptr addrspace(3) %place
  call void @readSum(ptr %sums, ptr %upSums, %Shared %shared, i32 $each{kRun})
  %sum = load %Run, ptr %sums
  %upSum = load %Run, ptr %upSums
  %row = add i32 %firstRow, %tileRow
  %nextRow = add i32 %tileRow, ${kRowsAtOnce}
  %wideRow = zext i32 %row to i64
  %wideColumn = zext i32 %column to i64
  br i1 ${kLeavesPartials}, label %partial, label %direct
direct:
  %wideBatch = zext i32 %batch to i64
  call void @finishRun(%Operands %operands, i64 %wideBatch, i64 %wideRow, i64 %wideColumn, %Run %scale, %Run %sum, %Run %upSum)
  br label %check
partial:
  %widePart = zext i32 %part to i64
  call void @storePartial(%Operands %operands, i64 %widePart, i64 %wideRow, i64 %wideColumn, %Run %sum, %Run %upSum)
  br label %check
end:
  ret void
}

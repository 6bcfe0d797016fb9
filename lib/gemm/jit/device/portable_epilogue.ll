; The portable GEMM's epilogue, from sums in shared memory. It is one template with portable_gemm.ll.

; As in operands.h: d, c, bias, residual, scaleA, scaleB, epilogueData, partials, alpha, beta, a, b.
%Operands = type {ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, float, float, ptr, ptr}

declare float @__nv_expf(float)

; An element of D's type, or zero if it is not wanted.
define internal float @loadElement(i1 %isWanted, ptr %matrix, i64 %index) alwaysinline {
  br i1 %isWanted, label %load, label %skip
load:
  %place = getelementptr ${kOutputType}, ptr %matrix, i64 %index
  %stored = load ${kOutputType}, ptr %place
  %value = ${kWiden} ${kOutputType} %stored to float
  ret float %value
skip:
  ret float -0.0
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

define internal void @finishElement(%Operands %operands, i64 %batch, i64 %row, i64 %column, float %scale, float %sum, float %upSum) alwaysinline {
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
  %cValue = call float @loadElement(i1 %readsC, ptr %c, i64 %index)
  %biasValue = call float @loadElement(i1 ${kBias}, ptr %bias, i64 %column)
  %upBias = call float @loadElement(i1 %readsUpBias, ptr %bias, i64 %upColumn)
  %residualValue = call float @loadElement(i1 ${kResidual}, ptr %residual, i64 %index)
  %product = fmul float %sum, %scale
  %withC = call float @llvm.fma.f32(float %beta, float %cValue, float %product)
  %chosen = select i1 %readsC, float %withC, float %product
  %biased = fadd float %chosen, %biasValue
  %up = call float @llvm.fma.f32(float %upSum, float %scale, float %upBias)
  %activated = call float @activate(float %biased, float %up)
  %value = fadd float %activated, %residualValue
  %rounded = ${kNarrow} float %value to ${kOutputType}
  %place = getelementptr ${kOutputType}, ptr %d, i64 %index
  store ${kOutputType} %rounded, ptr %place
  ret void
}

; For finish.cu, which takes SwiGLU's up columns from the second half of the row.
define internal void @storePartial(%Operands %operands, i64 %part, i64 %row, i64 %column, float %sum, float %upSum) alwaysinline {
  %partials = extractvalue %Operands %operands, 7
  %place = getelementptr [${kM} x [${kPartialPitch} x float]], ptr %partials, i64 %part, i64 %row, i64 %column
  store float %sum, ptr %place
  br i1 ${kSwiGlu}, label %up, label %end
up:
  %upPlace = getelementptr float, ptr %place, i64 ${kHalfPartialPitch}
  store float %upSum, ptr %upPlace
  br label %end
end:
  ret void
}

; Adjacent threads take adjacent columns.
define internal void @finishTile(%Operands %operands, i32 %batch, i32 %part, i32 %firstRow, i32 %firstColumn) alwaysinline {
start:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %scale = call float @productScale(%Operands %operands)
  %startRow = udiv i32 %thread, ${kTileColumns}
  %tileColumn = urem i32 %thread, ${kTileColumns}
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
  %place = getelementptr [${kHalves} x float], ptr addrspace(3) %rowPlace, i32 %tileColumn
  %upPlace = getelementptr float, ptr addrspace(3) %place, i32 1
  %sum = load float, ptr addrspace(3) %place
  %upSum = load float, ptr addrspace(3) %upPlace
  %row = add i32 %firstRow, %tileRow
  %nextRow = add i32 %tileRow, ${kRowsAtOnce}
  %wideRow = zext i32 %row to i64
  %wideColumn = zext i32 %column to i64
  br i1 ${kLeavesPartials}, label %partial, label %direct
direct:
  %wideBatch = zext i32 %batch to i64
  call void @finishElement(%Operands %operands, i64 %wideBatch, i64 %wideRow, i64 %wideColumn, float %scale, float %sum, float %upSum)
  br label %check
partial:
  %widePart = zext i32 %part to i64
  call void @storePartial(%Operands %operands, i64 %widePart, i64 %wideRow, i64 %wideColumn, float %sum, float %upSum)
  br label %check
end:
  ret void
}

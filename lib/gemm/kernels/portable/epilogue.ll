; The portable GEMM's epilogue, from accumulators in shared memory. It is one template with gemm.ll.

; As in params.h: d, c, bias, residual, scaleA, scaleB, epilogueData, partials, alpha, beta, a, b, m,
; and what only the Hopper kernel reads.
%Params = type {ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, float, float, ptr, ptr, i32, [29 x i32]}
; Adjacent columns of one row: in shared memory, in registers and in D.
%Shared = type <${kAccumulatorsPerVector} x float>
%Vector = type <${kVectorWidth} x float>
%Stored = type <${kVectorWidth} x ${kOutputType}>

declare float @__nv_expf(float)

define internal i32 @rowsOf(%Params %params) alwaysinline {
  %given = extractvalue %Params %params, 12
  %rows = select i1 ${kDynamicM}, i32 %given, i32 ${kM}
  ret i32 %rows
}

; Elements of D's type, or zeros if they are not wanted.
define internal %Vector @loadVector(i1 %isWanted, ptr %matrix, i64 %index) alwaysinline {
  br i1 %isWanted, label %load, label %skip
load:
  %place = getelementptr ${kOutputType}, ptr %matrix, i64 %index
  %stored = load %Stored, ptr %place
  %vector = ${kWiden} %Stored %stored to %Vector
  ret %Vector %vector
skip:
  ret %Vector splat (float -0.0)
}

define internal %Vector @repeat(float %value) alwaysinline {
  %first = insertelement %Vector poison, float %value, i32 0
  %vector = shufflevector %Vector %first, %Vector poison, <${kVectorWidth} x i32> zeroinitializer
  ret %Vector %vector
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

define internal void @activateElement(ptr %activated, %Vector %vector, %Vector %upVector, i32 %index) alwaysinline {
  %x = extractelement %Vector %vector, i32 %index
  %up = extractelement %Vector %upVector, i32 %index
  %value = call float @activate(float %x, float %up)
  %place = getelementptr float, ptr %activated, i32 %index
  store float %value, ptr %place
  ret void
}

define internal float @productScale(%Params %params) alwaysinline {
  %alpha = extractvalue %Params %params, 8
  br i1 ${kScaled}, label %scaled, label %plain
scaled:
  %placeA = extractvalue %Params %params, 4
  %placeB = extractvalue %Params %params, 5
  %scaleA = load float, ptr %placeA
  %scaleB = load float, ptr %placeB
  %withA = fmul float %alpha, %scaleA
  %scale = fmul float %withA, %scaleB
  ret float %scale
plain:
  ret float %alpha
}

define internal void @finishVector(%Params %params, i64 %batch, i64 %row, i64 %column, %Vector %scale, %Vector %acc, %Vector %upAcc) alwaysinline {
  %elements = alloca %Vector
  %d = extractvalue %Params %params, 0
  %c = extractvalue %Params %params, 1
  %bias = extractvalue %Params %params, 2
  %residual = extractvalue %Params %params, 3
  %beta = extractvalue %Params %params, 9
  %matrixStart = mul i64 %batch, ${kStrideD}
  %inMatrix = mul i64 %row, ${kLdd}
  %rowStart = add i64 %matrixStart, %inMatrix
  %index = add i64 %rowStart, %column
  %upColumn = add i64 %column, ${kColumns}
  %hasBeta = fcmp une float %beta, 0.0
  %readsC = and i1 %hasBeta, ${kAddend}
  %readsUpBias = and i1 ${kBias}, ${kSwiGlu}
  %cVector = call %Vector @loadVector(i1 %readsC, ptr %c, i64 %index)
  %biasVector = call %Vector @loadVector(i1 ${kBias}, ptr %bias, i64 %column)
  %upBias = call %Vector @loadVector(i1 %readsUpBias, ptr %bias, i64 %upColumn)
  %residualVector = call %Vector @loadVector(i1 ${kResidual}, ptr %residual, i64 %index)
  %betas = call %Vector @repeat(float %beta)
  %product = fmul %Vector %acc, %scale
  %withC = call %Vector @llvm.fma.v${kVectorWidth}f32(%Vector %betas, %Vector %cVector, %Vector %product)
  %chosen = select i1 %readsC, %Vector %withC, %Vector %product
  %biased = fadd %Vector %chosen, %biasVector
  %up = call %Vector @llvm.fma.v${kVectorWidth}f32(%Vector %upAcc, %Vector %scale, %Vector %upBias)
  call void @activateElement(ptr %elements, %Vector %biased, %Vector %up, i32 $each{kVectorWidth})
  %activated = load %Vector, ptr %elements
  %vector = fadd %Vector %activated, %residualVector
  %rounded = ${kNarrow} %Vector %vector to %Stored
  %place = getelementptr ${kOutputType}, ptr %d, i64 %index
  store %Stored %rounded, ptr %place
  ret void
}

; For the split-K reduction, which takes SwiGLU's up columns from the second half of the row.
define internal void @storePartial(%Params %params, i64 %part, i64 %row, i64 %column, %Vector %acc, %Vector %upAcc) alwaysinline {
  %partials = extractvalue %Params %params, 7
  %rows = call i32 @rowsOf(%Params %params)
  %wideRows = zext i32 %rows to i64
  %rowsBefore = mul i64 %part, %wideRows
  %start = getelementptr [${kPartialPitch} x float], ptr %partials, i64 %rowsBefore
  %place = getelementptr [${kPartialPitch} x float], ptr %start, i64 %row, i64 %column
  store %Vector %acc, ptr %place
  br i1 ${kSwiGlu}, label %up, label %end
up:
  %upPlace = getelementptr float, ptr %place, i64 ${kHalfPartialPitch}
  store %Vector %upAcc, ptr %upPlace
  br label %end
end:
  ret void
}

; With SwiGLU, each gate's accumulator is followed by its up's.
define internal void @readAccumulator(ptr %accs, ptr %upAccs, %Shared %shared, i32 %index) alwaysinline {
  %gateIndex = mul i32 %index, ${kHalves}
  %upIndex = add i32 %gateIndex, ${kLastHalf}
  %acc = extractelement %Shared %shared, i32 %gateIndex
  %upAcc = extractelement %Shared %shared, i32 %upIndex
  %place = getelementptr float, ptr %accs, i32 %index
  %upPlace = getelementptr float, ptr %upAccs, i32 %index
  store float %acc, ptr %place
  store float %upAcc, ptr %upPlace
  ret void
}

; Adjacent threads take adjacent vectors.
define internal void @finishTile(%Params %params, i32 %batch, i32 %part, i32 %firstRow, i32 %firstColumn) alwaysinline {
start:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %accs = alloca %Vector
  %upAccs = alloca %Vector
  %oneScale = call float @productScale(%Params %params)
  %scale = call %Vector @repeat(float %oneScale)
  %startRow = udiv i32 %thread, ${kVectorsPerRow}
  %vector = urem i32 %thread, ${kVectorsPerRow}
  %tileColumn = mul i32 %vector, ${kVectorWidth}
  %column = add i32 %firstColumn, %tileColumn
  %m = call i32 @rowsOf(%Params %params)
  %rowsLeft = sub i32 %m, %firstRow
  %rows = call i32 @llvm.umin.i32(i32 %rowsLeft, i32 ${kTileM})
  %isInside = icmp ult i32 %column, ${kColumns}
  br i1 %isInside, label %check, label %end
check:
  %tileRow = phi i32 [%startRow, %start], [%nextRow, %direct], [%nextRow, %partial]
  %isLeft = icmp ult i32 %tileRow, %rows
  br i1 %isLeft, label %element, label %end
element:
  %rowPlace = getelementptr [${kAccumulatorPitch} x float], ptr addrspace(3) @shared, i32 %tileRow
  %place = getelementptr %Shared, ptr addrspace(3) %rowPlace, i32 %vector
  %shared = load %Shared, ptr addrspace(3) %place
  call void @readAccumulator(ptr %accs, ptr %upAccs, %Shared %shared, i32 $each{kVectorWidth})
  %acc = load %Vector, ptr %accs
  %upAcc = load %Vector, ptr %upAccs
  %row = add i32 %firstRow, %tileRow
  %nextRow = add i32 %tileRow, ${kRowsAtOnce}
  %wideRow = zext i32 %row to i64
  %wideColumn = zext i32 %column to i64
  br i1 ${kLeavesPartials}, label %partial, label %direct
direct:
  %wideBatch = zext i32 %batch to i64
  call void @finishVector(%Params %params, i64 %wideBatch, i64 %wideRow, i64 %wideColumn, %Vector %scale, %Vector %acc, %Vector %upAcc)
  br label %check
partial:
  %widePart = zext i32 %part to i64
  call void @storePartial(%Params %params, i64 %widePart, i64 %wideRow, i64 %wideColumn, %Vector %acc, %Vector %upAcc)
  br label %check
end:
  ret void
}

; The portable GEMM for sm_80 and newer: cp.async, ldmatrix and mma.sync, one tile a block.
; This is a template; Constants::expand() explains its two forms. A stage of shared memory holds
; 128 bytes of k for the tile's rows of A, then for its rows of B.

@shared = external addrspace(3) global [0 x i8], align 128

%Sums = type <4 x float>
%Fragment = type {i32, i32, i32, i32}
%Tile = type {ptr addrspace(1), ptr addrspace(1), i32, i32} ; A, B, first row, first column

; The swizzle spreads the rows of one 16-byte chunk over all banks.
define internal ptr addrspace(3) @chunkAddress(i32 %stage, i32 %row, i32 %chunk) alwaysinline {
  %twist = and i32 %row, 7
  %twisted = xor i32 %chunk, %twist
  %inStage = getelementptr [8 x [16 x i8]], ptr addrspace(3) @shared, i32 %row, i32 %twisted
  %address = getelementptr [${kStageBytes} x i8], ptr addrspace(3) %inStage, i32 %stage
  ret ptr addrspace(3) %address
}

; The tile row that this thread copies in a pass.
define internal i32 @copiedRow(i32 %pass) alwaysinline {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %before = mul i32 %pass, ${kThreads}
  %chunks = add i32 %before, %thread
  %row = lshr i32 %chunks, 3
  ret i32 %row
}

; What lies past the end of k is filled with zeros.
define internal void @copyChunk(ptr addrspace(1) %source, i32 %block, i32 %stage, i32 %row) alwaysinline {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %chunk = and i32 %thread, 7
  %before = shl i32 %block, 3
  %index = add i32 %before, %chunk
  %isWhole = icmp ult i32 %index, ${kWholeChunks}
  %isLast = icmp eq i32 %index, ${kWholeChunks}
  %partial = select i1 %isLast, i32 ${kLastChunkBytes}, i32 0
  %bytes = select i1 %isWhole, i32 16, i32 %partial
  %isEmpty = icmp eq i32 %bytes, 0
  %safeIndex = select i1 %isEmpty, i32 0, i32 %index
  %from = getelementptr [16 x i8], ptr addrspace(1) %source, i32 %safeIndex
  %to = call ptr addrspace(3) @chunkAddress(i32 %stage, i32 %row, i32 %chunk)
  call void @llvm.nvvm.cp.async.cg.shared.global.16.s(ptr addrspace(3) %to, ptr addrspace(1) %from, i32 %bytes)
  ret void
}

; Rows past the edge repeat the last one; their sums are never stored.
define internal void @copyA(%Tile %tile, i32 %block, i32 %stage, i32 %pass) alwaysinline {
  %a = extractvalue %Tile %tile, 0
  %first = extractvalue %Tile %tile, 2
  %row = call i32 @copiedRow(i32 %pass)
  %wanted = add i32 %first, %row
  %inside = call i32 @llvm.umin.i32(i32 %wanted, i32 ${kLastRow})
  %source = getelementptr [${kPitchA} x i8], ptr addrspace(1) %a, i32 %inside
  call void @copyChunk(ptr addrspace(1) %source, i32 %block, i32 %stage, i32 %row)
  ret void
}

; With SwiGLU, gate and up rows alternate in the tile.
define internal void @copyB(%Tile %tile, i32 %block, i32 %stage, i32 %pass) alwaysinline {
  %b = extractvalue %Tile %tile, 1
  %first = extractvalue %Tile %tile, 3
  %row = call i32 @copiedRow(i32 %pass)
  %column = udiv i32 %row, ${kHalves}
  %half = urem i32 %row, ${kHalves}
  %wanted = add i32 %first, %column
  %inside = call i32 @llvm.umin.i32(i32 %wanted, i32 ${kLastColumn})
  %halfStart = mul i32 %half, ${kColumns}
  %sourceRow = add i32 %halfStart, %inside
  %source = getelementptr [${kPitchB} x i8], ptr addrspace(1) %b, i32 %sourceRow
  %stageRow = add i32 %row, ${kTileM}
  call void @copyChunk(ptr addrspace(1) %source, i32 %block, i32 %stage, i32 %stageRow)
  ret void
}

; Commits even when there is nothing left to copy, so that groups can be counted.
define internal void @copyStage(%Tile %tile, i32 %firstBlock, i32 %steps, i32 %step) alwaysinline {
  %isWanted = icmp ult i32 %step, %steps
  br i1 %isWanted, label %copy, label %commit
copy:
  %block = add i32 %firstBlock, %step
  %stage = urem i32 %step, ${kStages}
  call void @copyA(%Tile %tile, i32 %block, i32 %stage, i32 $each{kPassesA})
  call void @copyB(%Tile %tile, i32 %block, i32 %stage, i32 $each{kPassesB})
  br label %commit
commit:
  call void @llvm.nvvm.cp.async.commit.group()
  ret void
}

; The tile row of A and the tile row of B at which this warp's part starts.
define internal i32 @warpRow() alwaysinline {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %warp = lshr i32 %thread, 5
  %down = udiv i32 %warp, ${kWarpsN}
  %row = mul i32 %down, ${kWarpM}
  ret i32 %row
}

define internal i32 @warpColumn() alwaysinline {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %warp = lshr i32 %thread, 5
  %across = urem i32 %warp, ${kWarpsN}
  %column = mul i32 %across, ${kWarpN}
  ret i32 %column
}

; Sixteen rows by one 32-byte slice of k, as four matrices: top left, bottom left, top right and
; bottom right.
define internal void @loadFragment(ptr %fragments, i32 %stage, i32 %firstRow, i32 %slice, i32 %index) alwaysinline {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %laneRow = and i32 %thread, 15
  %halfWarp = lshr i32 %thread, 4
  %laneChunk = and i32 %halfWarp, 1
  %fragmentRow = shl i32 %index, 4
  %start = add i32 %firstRow, %fragmentRow
  %row = add i32 %start, %laneRow
  %sliceChunk = shl i32 %slice, 1
  %chunk = or i32 %sliceChunk, %laneChunk
  %from = call ptr addrspace(3) @chunkAddress(i32 %stage, i32 %row, i32 %chunk)
  %fragment = call %Fragment @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.b16.p3(ptr addrspace(3) %from)
  %to = getelementptr %Fragment, ptr %fragments, i32 %index
  store %Fragment %fragment, ptr %to
  ret void
}

; One 16x8 block of sums. FP8 tensor cores add with few bits, so their result is added apart.
define internal void @multiplyBlock(ptr %allSums, ptr %fragmentsA, ptr %fragmentsB, i32 %index) alwaysinline {
  %down = udiv i32 %index, ${kBlocksAcross}
  %across = urem i32 %index, ${kBlocksAcross}
  %placeA = getelementptr %Fragment, ptr %fragmentsA, i32 %down
  %a = load %Fragment, ptr %placeA
  %a0 = extractvalue %Fragment %a, 0
  %a1 = extractvalue %Fragment %a, 1
  %a2 = extractvalue %Fragment %a, 2
  %a3 = extractvalue %Fragment %a, 3
  %fragmentB = lshr i32 %across, 1
  %isBottom = and i32 %across, 1
  %left = getelementptr [4 x i32], ptr %fragmentsB, i32 %fragmentB, i32 %isBottom
  %right = getelementptr i32, ptr %left, i32 2
  %b0 = load i32, ptr %left
  %b1 = load i32, ptr %right
  %place = getelementptr %Sums, ptr %allSums, i32 %index
  %old = load %Sums, ptr %place
  %c = select i1 ${kFp8}, %Sums zeroinitializer, %Sums %old
  %c0 = extractelement %Sums %c, i32 0
  %c1 = extractelement %Sums %c, i32 1
  %c2 = extractelement %Sums %c, i32 2
  %c3 = extractelement %Sums %c, i32 3
  %d = call {float, float, float, float} asm sideeffect "mma.sync.aligned.${kInstruction} {$0, $1, $2, $3}, {$4, $5, $6, $7}, {$8, $9}, {$10, $11, $12, $13};", "=f,=f,=f,=f,r,r,r,r,r,r,f,f,f,f"(i32 %a0, i32 %a1, i32 %a2, i32 %a3, i32 %b0, i32 %b1, float %c0, float %c1, float %c2, float %c3) convergent
  store {float, float, float, float} %d, ptr %place
  %result = load %Sums, ptr %place
  %added = fadd %Sums %old, %result
  %new = select i1 ${kFp8}, %Sums %added, %Sums %result
  store %Sums %new, ptr %place
  ret void
}

define internal void @multiplySlice(ptr %sums, i32 %stage, i32 %slice) alwaysinline {
  %a = alloca [${kFragmentsA} x %Fragment]
  %b = alloca [${kFragmentsB} x %Fragment]
  %rowA = call i32 @warpRow()
  %column = call i32 @warpColumn()
  %rowB = add i32 %column, ${kTileM}
  call void @loadFragment(ptr %a, i32 %stage, i32 %rowA, i32 %slice, i32 $each{kFragmentsA})
  call void @loadFragment(ptr %b, i32 %stage, i32 %rowB, i32 %slice, i32 $each{kFragmentsB})
  call void @multiplyBlock(ptr %sums, ptr %a, ptr %b, i32 $each{kSumBlocks})
  ret void
}

; Puts one block of sums into shared memory, where @finishTile reads whole rows.
define internal void @shareBlock(ptr %allSums, i32 %index) alwaysinline {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %quad = lshr i32 %thread, 2
  %laneRow = and i32 %quad, 7
  %lanePair = and i32 %thread, 3
  %down = udiv i32 %index, ${kBlocksAcross}
  %across = urem i32 %index, ${kBlocksAcross}
  %warpRow = call i32 @warpRow()
  %warpColumn = call i32 @warpColumn()
  %corner = getelementptr [${kSumPitch} x float], ptr addrspace(3) @shared, i32 %warpRow, i32 %warpColumn
  %lane = getelementptr [16 x [${kSumPitch} x float]], ptr addrspace(3) %corner, i32 %down, i32 %laneRow
  %top = getelementptr [4 x <2 x float>], ptr addrspace(3) %lane, i32 %across, i32 %lanePair
  %bottom = getelementptr [${kSumPitch} x float], ptr addrspace(3) %top, i32 8
  %topPlace = getelementptr %Sums, ptr %allSums, i32 %index
  %bottomPlace = getelementptr <2 x float>, ptr %topPlace, i32 1
  %topPair = load <2 x float>, ptr %topPlace
  %bottomPair = load <2 x float>, ptr %bottomPlace
  store <2 x float> %topPair, ptr addrspace(3) %top
  store <2 x float> %bottomPair, ptr addrspace(3) %bottom
  ret void
}

define ptx_kernel void @portable_gemm(ptr byval(%Operands) align 8 %given) "nvvm.reqntid"="${kThreads}" {
start:
  %sums = alloca [${kSumBlocks} x %Sums], align 16
  call void @llvm.memset.p0.i32(ptr %sums, i8 0, i32 ${kSumBytes}, i1 false)
  ; Blocks run down bands of tiles, so that neighbours share their operands in L2.
  %job = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %inBand = urem i32 %job, ${kBand}
  %bandColumn = udiv i32 %job, ${kBand}
  %across = urem i32 %bandColumn, ${kTilesN}
  %bands = udiv i32 %bandColumn, ${kTilesN}
  %band = urem i32 %bands, ${kBands}
  %part = udiv i32 %bands, ${kBands}
  %split = urem i32 %part, ${kGlobalSplits}
  %batch = udiv i32 %part, ${kGlobalSplits}
  %bandStart = mul i32 %band, ${kBand}
  %down = add i32 %bandStart, %inBand
  %row = mul i32 %down, ${kTileM}
  %column = mul i32 %across, ${kTileColumns}
  %isOutside = icmp ugt i32 %row, ${kLastRow}
  br i1 %isOutside, label %end, label %fill
fill:
  %operands = load %Operands, ptr %given
  %givenA = extractvalue %Operands %operands, 10
  %givenB = extractvalue %Operands %operands, 11
  %allA = addrspacecast ptr %givenA to ptr addrspace(1)
  %allB = addrspacecast ptr %givenB to ptr addrspace(1)
  %a = getelementptr [${kMatrixBytesA} x i8], ptr addrspace(1) %allA, i32 %batch
  %b = getelementptr [${kMatrixBytesB} x i8], ptr addrspace(1) %allB, i32 %batch
  %withA = insertvalue %Tile poison, ptr addrspace(1) %a, 0
  %withB = insertvalue %Tile %withA, ptr addrspace(1) %b, 1
  %withRow = insertvalue %Tile %withB, i32 %row, 2
  %tile = insertvalue %Tile %withRow, i32 %column, 3
  %firstBlock = mul i32 %split, ${kBlocksPerSplit}
  %blocksLeft = sub i32 ${kBlocks}, %firstBlock
  %steps = call i32 @llvm.umin.i32(i32 %blocksLeft, i32 ${kBlocksPerSplit})
  call void @copyStage(%Tile %tile, i32 %firstBlock, i32 %steps, i32 $each{kStagesAhead})
  br label %multiply
multiply:
  %step = phi i32 [0, %fill], [%next, %multiply]
  call void @llvm.nvvm.cp.async.wait.group(i32 ${kStagesPending})
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %ahead = add i32 %step, ${kStagesAhead}
  call void @copyStage(%Tile %tile, i32 %firstBlock, i32 %steps, i32 %ahead)
  %stage = urem i32 %step, ${kStages}
  call void @multiplySlice(ptr %sums, i32 %stage, i32 $each{kSlices})
  %next = add i32 %step, 1
  %isDone = icmp eq i32 %next, %steps
  br i1 %isDone, label %finish, label %multiply
finish:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  call void @shareBlock(ptr %sums, i32 $each{kSumBlocks})
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  call void @finishTile(%Operands %operands, i32 %batch, i32 %part, i32 %row, i32 %column)
  br label %end
end:
  ret void
}

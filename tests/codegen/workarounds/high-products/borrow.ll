; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: mul\.hi\.u32
; IN: 80000000 4 0 5 0 0 0 0
; OUT: 2 fffffffb 0 0 0 2 0 0
define ptx_kernel void @k(ptr %in, ptr %out) {
  %factors = load <2 x i32>, ptr %in
  %wide = zext <2 x i32> %factors to <2 x i64>
  %a = extractelement <2 x i64> %wide, i32 0
  %b = extractelement <2 x i64> %wide, i32 1
  %x = extractelement <2 x i32> %factors, i32 0
  %y = extractelement <2 x i32> %factors, i32 1
  %top = call i32 @llvm.nvvm.mulhi.ui(i32 %x, i32 %y)
  %high = zext i32 %top to i64
  %second = getelementptr i64, ptr %in, i64 1
  %other = load i64, ptr %second
  %difference = sub i64 %high, %other
  store i64 %difference, ptr %out

  ; A whole product, less a zero of 128 bits.
  %whole = mul i64 %a, %b
  %longer = zext i64 %whole to i128
  %third = getelementptr i128, ptr %in, i64 1
  %zero = load i128, ptr %third
  %same = sub i128 %longer, %zero
  %after = getelementptr i128, ptr %out, i64 1
  store i128 %same, ptr %after
  ret void
}

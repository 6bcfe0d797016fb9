; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: mul\.hi\.s32
; IN: 0
; OUT: 0 0
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load volatile i32, ptr %in
  %y = load volatile i32, ptr %in
  %z = load volatile i32, ptr %in
  %top = call i32 @llvm.nvvm.mulhi.i(i32 %x, i32 %y)
  %high = zext i32 %top to i64
  %other = zext i32 %z to i64
  %difference = sub i64 %high, %other
  store i64 %difference, ptr %out
  ret void
}

; ONLY-IN-HOST: only LLVM 21 has it
; HAS: add\.cc
; IN: 2 5 6 7
; OUT: 8 c 0 0
define ptx_kernel void @k(ptr %in, ptr %out) {
  %v = load volatile <2 x i64>, ptr %in
  %z = zext <2 x i64> %v to <2 x i128>
  %a = extractelement <2 x i128> %z, i32 0
  %b = extractelement <2 x i128> %z, i32 1
  %s = add i128 %a, %b
  store i128 %s, ptr %out
  ret void
}

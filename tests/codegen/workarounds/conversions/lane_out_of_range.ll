; The first lane is 240, which is out of range, and the second is 5.
; HAS: and\.b16[^;]*, 15;
; IN: 43700000 40a00000 0 0
; OUT: 5
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load <4 x float>, ptr %in
  %narrow = fptoui <4 x float> %x to <4 x i4>
  %slot = alloca <4 x i4>
  store volatile <4 x i4> %narrow, ptr %slot
  %again = load volatile <4 x i4>, ptr %slot
  %second = extractelement <4 x i4> %again, i32 1
  %result = zext i4 %second to i32
  store i32 %result, ptr %out
  ret void
}

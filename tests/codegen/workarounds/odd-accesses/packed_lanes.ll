; ONLY-IN-HOST: odd-vectors has made it an integer access by then
; The last lane ends in byte 8.
; HAS: ld\.global[^;]*\+8\]
; IN: 33222111 65554443 66
; OUT: 111 222 333 444 555 666
define ptx_kernel void @k(ptr %in, ptr %out) {
  %packed = load <6 x i12>, ptr %in, align 16
  %lanes = zext <6 x i12> %packed to <6 x i32>
  store <6 x i32> %lanes, ptr %out, align 4
  ret void
}

; The back end folds the cast into the load.
; HAS: ld\.global[^;]*\+8\]
; IN: 33222111 65554443 66
; OUT: 111 222 333 444 555 666
define ptx_kernel void @k(ptr %in, ptr %out) {
  %whole = load i72, ptr %in, align 16
  %packed = bitcast i72 %whole to <6 x i12>
  %lanes = zext <6 x i12> %packed to <6 x i32>
  store <6 x i32> %lanes, ptr %out, align 4
  ret void
}

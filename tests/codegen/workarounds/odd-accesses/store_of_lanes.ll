; ONLY-IN-HOST: odd-vectors has made it an integer access by then
; IN: 1 2 3 4
; OUT: 1 2 3 4
define ptx_kernel void @k(ptr %in, ptr %out) {
  %lanes = load <3 x i43>, ptr %in
  store volatile <3 x i43> %lanes, ptr %out
  ret void
}

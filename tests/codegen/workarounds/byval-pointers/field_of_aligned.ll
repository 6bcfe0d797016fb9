; LACKS: or\.b64
define ptx_kernel void @k(ptr %out, i32 %i, ptr byval({[2 x i64], [8 x i32]}) align 32 %both) {
  %index = and i32 %i, 7
  %at = getelementptr {[2 x i64], [8 x i32]}, ptr %both, i32 0, i32 1, i32 %index
  %x = load i32, ptr %at
  store i32 %x, ptr %out
  ret void
}

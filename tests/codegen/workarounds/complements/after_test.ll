; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; LACKS: not\.b32
; IN: 4
; OUT: ffffffeb fffffffb
define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load volatile i32, ptr %in
  %complement = xor i32 %x, -1
  %next = getelementptr i32, ptr %out, i64 1
  store volatile i32 %complement, ptr %next
  %isFour = icmp eq i32 %x, 4
  br i1 %isFour, label %four, label %done
four:
  %kept = and i32 %complement, -17
  store volatile i32 %kept, ptr %out
  br label %done
done:
  ret void
}

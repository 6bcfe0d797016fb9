; The register that starts as zero holds the maximum later.
; NOT-IN-HOST: only ptxkit's own back end has its text corrected
; HAS: max\.f32 %left0, %left0, %right0
; LACKS: max\.f32 [^;]*0f00000000
; IN: 3 3c004400 4200bc00 40003c00
; OUT: 42004400
define ptx_kernel void @k(ptr %in, ptr %out) {
entry:
  %count = load i32, ptr %in
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %largest = phi <2 x half> [zeroinitializer, %entry], [%larger, %loop]
  %next = add i32 %i, 1
  %at = getelementptr i32, ptr %in, i32 %next
  %x = load <2 x half>, ptr %at
  %larger = call <2 x half> @llvm.maxnum.v2f16(<2 x half> %largest, <2 x half> %x)
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %done
done:
  store <2 x half> %larger, ptr %out
  ret void
}

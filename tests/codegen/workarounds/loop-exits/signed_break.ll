; NOT-IN-HOST: it acts between the passes of ptxkit's own optimiser
; LACKS: setp\.ne\.b32[^;]*, 1;
; IN: 3 9
; OUT: 2
define ptx_kernel void @k(ptr %in, ptr %out) {
entry:
  %word = load i32, ptr %in
  %count = and i32 %word, 65535
  %at = getelementptr i8, ptr %in, i64 4
  %none = icmp eq i32 %count, 0
  br i1 %none, label %done, label %body
body:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  store volatile i32 %i, ptr %out
  %limit = load volatile i32, ptr %at
  %below = icmp slt i32 %i, %limit
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %count
  %again = and i1 %below, %more
  br i1 %again, label %body, label %done
done:
  ret void
}

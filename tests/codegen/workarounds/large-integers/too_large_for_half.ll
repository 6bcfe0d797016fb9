; HAS: cvt\.rn\.f16\.[su]32
; IN: 840000 ff000000
; OUT: 7f800000 ff800000
define ptx_kernel void @k(ptr %in, ptr %out) {
  %word = load i32, ptr %in
  %byte = and i32 %word, u0xff0000
  %half = uitofp i32 %byte to half
  %float = fpext half %half to float
  store float %float, ptr %out

  %from = getelementptr i8, ptr %in, i64 4
  %second = load i32, ptr %from
  %top = and i32 %second, u0xff000000
  %signed = sitofp i32 %top to half
  %negative = fpext half %signed to float
  %to = getelementptr i8, ptr %out, i64 4
  store float %negative, ptr %to
  ret void
}

"""Compiles an IR kernel that calls libdevice. Where there is a GPU, runs it and checks the result.

A tensor of PyTorch, CuPy or JAX can take the Buffer's place.
"""

import array
import math
import sys

import ptxkit

IR = """
declare float @__nv_expf(float)
declare float @__nv_log1pf(float)

define ptx_kernel void @softplus(ptr %values) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %at = getelementptr float, ptr %values, i32 %i
  %x = load float, ptr %at
  %exp = call float @__nv_expf(float %x)
  %y = call float @__nv_log1pf(float %exp)
  store float %y, ptr %at
  ret void
}
"""


def compile_for(target: str) -> ptxkit.Artifact:
    artifact = ptxkit.Compiler().compile(ptxkit.Source.llvm_ir(IR), target)
    print(f"compiled softplus for {target}: {artifact.kernels['softplus'].registers} registers")
    return artifact


def main() -> int:
    try:
        device = ptxkit.Device(0)
    except ptxkit.Error as error:
        compile_for("sm_80")
        print(f"running it needs a GPU: {error.message}")
        return 0

    kernel = ptxkit.Program(compile_for(device.target), device).kernel("softplus")
    inputs = array.array("f", (i / 16 - 8 for i in range(256)))
    buffer = ptxkit.Buffer(device, 4 * len(inputs))
    buffer.upload(inputs)
    kernel.launch(buffer, grid=1, block=len(inputs))

    pairs = zip(inputs, array.array("f", buffer.download()), strict=True)
    wrong = sum(not math.isclose(y, math.log1p(math.exp(x)), abs_tol=1e-5) for x, y in pairs)
    print(f"ran on {device.name}: {wrong} of {len(inputs)} results are wrong")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())

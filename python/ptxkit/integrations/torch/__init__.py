"""ptxkit's GEMMs as PyTorch's custom ops, under `torch.ops.ptxkit`."""

from ._grouped import grouped_linear
from ._linear import Linear, linear, replace_linears
from ._quantize import quantize
from ._scaled import scaled_linear

__all__ = ["Linear", "grouped_linear", "linear", "quantize", "replace_linears", "scaled_linear"]

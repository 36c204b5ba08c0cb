"""A network's matrix products in bfloat16 or in bytes, through oneDNN, which PyTorch includes.

They are nine tenths of the work on a picture. docs/features.md has each one's cost and error.
"""

from collections.abc import Callable
from typing import Any

import torch

# AVX2 adds two products of bytes in 16 bits, which 2 × 255 × 64 just fits.
WEIGHT_LEVELS = 64
# One short of a byte's, so that rounding both a value and its zero cannot overflow.
INPUT_LEVELS = 254
PLAIN_OUTPUT = (1.0, 0, torch.float32, "none", (), "")  # No scale, zero point or activation.


def speed_up(model: Any, product: Callable[[Any, Any], Any]) -> None:
    """Give the linear maps of a model's numbered layers another product. Its head keeps its own."""
    for name, module in model.named_modules():
        if isinstance(module, torch.nn.Linear) and any(map(str.isdigit, name.split("."))):
            module.forward = product(module.weight.detach(), module.bias)
        elif type(module).__name__ == "GELUTanh":
            # Three times as fast as this approximation of it, and within 0.0005: below rounding.
            module.forward = torch.nn.functional.gelu


def packed_product(weight: Any, bias: Any) -> Callable[[Any], Any]:
    """x Wᵀ + b. PyTorch would lay W out anew at each call, which takes a tenth of the time."""
    packed = torch.ops.mkldnn._reorder_linear_weight(weight)
    return lambda x: torch.ops.mkldnn._linear_pointwise(x, packed, bias, "none", [], "")


class ByteProduct:
    """x Wᵀ + b, with a scale for each row of W and each token of x.

    PyTorch's dynamic quantisation has one scale for a whole batch, which would make a picture's
    vector depend on its neighbours.
    """

    def __init__(self, weight: Any, bias: Any) -> None:
        self.scales = weight.abs().amax(1).clamp_min(1e-12) / WEIGHT_LEVELS
        levels = (weight / self.scales[:, None]).round_()
        self.packed = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), None)
        self.sums = levels.sum(1) * self.scales
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.bias = torch.zeros(len(weight)) if bias is None else bias

    def __call__(self, x: Any) -> Any:
        low = x.amin(-1, keepdim=True).clamp_max_(0)
        step = (x.amax(-1, keepdim=True) - low).clamp_min_(1e-12) / INPUT_LEVELS
        zero = (-low / step).round_()
        levels = (x / step).add_(zero + 0.5).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self.packed, self.scales, self.zeros, None, *PLAIN_OUTPUT
        )
        product.addcmul_(zero, self.sums, value=-1)
        return torch.addcmul(self.bias, product, step, out=product)

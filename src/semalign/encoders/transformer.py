"""The layers of a transformer as ONNX operators, in float32 or with 8-bit matrix products.

Activations are (tokens, channels) matrices, with the tokens of a whole batch in a row.
"""

from typing import Any, NamedTuple

import numpy as np

from semalign.core.arrays import Array
from semalign.encoders.graph import Graph

# AVX2 adds two products of bytes in 16 bits, which 2 × 255 × 64 just fits.
WEIGHT_LEVELS = 64
ONNX_UINT8 = 2


class QuantisedTokens(NamedTuple):
    """Activations in bytes: x ≈ step × (level - zero), with a step for each token.

    Attributes:
        zeros: The level that stands for 0 in each token. None if it is 128 in all.
    """

    levels: str
    steps: str
    zeros: str | None


class Transformer(Graph):
    """A graph that is made of one tower of a model.

    Args:
        tensors: The tower's weights, under the names that `transformers` gives them.
        config: The tower's settings, likewise.
        is_quantised: Whether the products of the encoder's layers are in 8 bits.
    """

    def __init__(
        self, tensors: dict[str, Array], config: dict[str, Any], is_quantised: bool = False
    ) -> None:
        super().__init__()
        self.tensors = tensors
        self.config = config
        self.is_quantised = is_quantised

    def encoder(self, embeddings: str) -> str:
        """Add positions to (batch, tokens, channels), and apply the pre-norm layers."""
        positions = self.tensors["embeddings.position_embedding.weight"]
        length, width = positions.shape
        x = self.reshape(self.apply("Add", embeddings, self.weight(positions)), -1, width)
        for number in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layers.{number}"
            normalised = self.layer_norm(x, f"{layer}.layer_norm1")
            x = self.apply("Add", x, self.self_attention(normalised, f"{layer}.self_attn", length))
            normalised = self.layer_norm(x, f"{layer}.layer_norm2")
            x = self.apply("Add", x, self.mlp(normalised, f"{layer}.mlp"))
        return self.reshape(x, -1, length, width)

    def self_attention(self, x: str, name: str, length: int) -> str:
        """Multi-head attention within each run of `length` tokens, with nothing masked."""
        width = self.config["hidden_size"]
        operand = self.operand(x)
        projections = [self.linear(operand, f"{name}.{kind}_proj") for kind in "qkv"]
        attended = self.apply(
            "com.microsoft.MultiHeadAttention",
            *(self.reshape(projection, -1, length, width) for projection in projections),
            num_heads=self.config["num_attention_heads"],
        )
        return self.linear(self.operand(self.reshape(attended, -1, width)), f"{name}.out_proj")

    def mlp(self, x: str, name: str) -> str:
        """Two linear layers around GELU, in its tanh approximation."""
        hidden = self.product(self.operand(x), self.tensors[f"{name}.fc1.weight"])
        bias = self.weight(self.tensors[f"{name}.fc1.bias"])
        activated = self.apply("com.microsoft.FastGelu", hidden, bias)
        # GELU is hardly ever negative, so a symmetric range would waste half of the levels.
        return self.linear(self.operand(activated, is_symmetric=False), f"{name}.fc2")

    def layer_norm(self, x: str, name: str) -> str:
        """Layer normalisation over the channels."""
        scale = self.weight(self.tensors[f"{name}.weight"])
        bias = self.weight(self.tensors[f"{name}.bias"])
        epsilon = self.config["layer_norm_eps"]
        return self.apply("LayerNormalization", x, scale, bias, epsilon=epsilon)

    def linear(self, x: str | QuantisedTokens, name: str) -> str:
        """x Wᵀ + b."""
        product = self.product(x, self.tensors[f"{name}.weight"])
        return self.apply("Add", product, self.weight(self.tensors[f"{name}.bias"]))

    def product(self, x: str | QuantisedTokens, weight: Array) -> str:
        """x Wᵀ. If x is in bytes, W is rounded to 7 bits, with a scale for each of its rows."""
        if isinstance(x, str):
            return self.apply("Gemm", x, self.weight(weight), transB=1)
        scales = np.abs(weight).max(axis=1, initial=1e-12) / WEIGHT_LEVELS
        levels = np.rint(weight / scales[:, None]).astype(np.int8)
        transposed = self.weight(np.ascontiguousarray(levels.T))
        inputs = [x.levels, transposed, x.steps, self.weight(scales)]
        if x.zeros is None:
            return self.apply("com.microsoft.MatMulIntegerToFloat", *inputs, self._byte(128))
        # The operator takes one zero for all tokens, so each token's is subtracted afterwards:
        # x Wᵀ = step × level Wᵀ - (step × zero) (W 1)ᵀ.
        product = self.apply("com.microsoft.MatMulIntegerToFloat", *inputs)
        offsets = self.apply("Mul", x.steps, x.zeros)
        row_sums = levels.sum(axis=1, dtype=np.float32) * scales
        return self.apply("Gemm", offsets, self.weight(row_sums[None]), product, alpha=-1.0)

    def operand(self, x: str, is_symmetric: bool = True) -> str | QuantisedTokens:
        """The input of a product, quantised token by token if the graph is in 8 bits.

        A few of SigLIP's tokens are hundreds of times as large as the rest, so one step for a
        whole picture would erase most of it. Zero must stay exact, since most of GELU's outputs
        are near it, and their errors would add up.
        """
        if not self.is_quantised:
            return x
        channels = self.integers(1)
        low = self.apply("Min", self.apply("ReduceMin", x, channels), self.number(0))
        high = self.apply("Max", self.apply("ReduceMax", x, channels), self.number(1e-12))
        if is_symmetric:
            largest = self.apply("Max", high, self.apply("Neg", low))
            steps = self.apply("Div", largest, self.number(127))
            zeros = None
            zero_levels = self.apply("Expand", self._byte(128), self.apply("Shape", steps))
        else:
            steps = self.apply("Div", self.apply("Sub", high, low), self.number(254))
            zeros = self.apply("Round", self.apply("Div", self.apply("Neg", low), steps))
            zero_levels = self.apply("Cast", zeros, to=ONNX_UINT8)
        levels = self.apply(
            "QuantizeLinear", x, self.reshape(steps, -1), self.reshape(zero_levels, -1), axis=0
        )
        return QuantisedTokens(levels, steps, zeros)

    def reshape(self, x: str, *shape: int) -> str:
        """The same values in another shape."""
        return self.apply("Reshape", x, self.integers(*shape))

    def _byte(self, value: int) -> str:
        return self.apply("Cast", self.number(value), to=ONNX_UINT8)

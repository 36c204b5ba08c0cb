"""SigLIP's text tower in NumPy, for queries.

A whole search takes a second this way, and importing PyTorch and transformers alone takes four.
A test holds it to transformers' result.
"""

import json
import string
from pathlib import Path
from typing import Any, Self

import numpy as np

from semalign.core.arrays import Array, softmax
from semalign.encoders.checkpoint import SAFETENSORS, Checkpoint
from semalign.encoders.text_network import TextNetwork

DEFAULTS = {
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "layer_norm_eps": 1e-6,
    "hidden_act": "gelu_pytorch_tanh",
}


class SiglipText(TextNetwork):
    def __init__(
        self, checkpoint: Checkpoint, config: dict[str, Any], weights: dict[str, Array]
    ) -> None:
        from tokenizers import Tokenizer

        self.config, self.weights = config, weights
        self.tokenizer = Tokenizer.from_file(str(checkpoint.file("tokenizer.json")))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True
        settings = checkpoint.settings("tokenizer_config.json")
        self.padding = self.tokenizer.token_to_id(settings["pad_token"])
        # SigLIP's tokenizer.json keeps three marks that its reference tokenizer drops.
        dropped = string.punctuation if settings["tokenizer_class"] == "SiglipTokenizer" else ""
        self.dropped = str.maketrans("", "", dropped)
        self.positions = self.weights["embeddings.position_embedding.weight"]
        window = min(settings.get("model_max_length", np.inf), len(self.positions))
        super().__init__(window, self._token_ids("a"), self.tokenizer.encode("a").ids)

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Self | None:
        """None unless the model is a SigLIP that is stored as Google's are."""
        whole = checkpoint.config()
        config = DEFAULTS | (whole.get("text_config") or {})
        if whole.get("model_type") != "siglip" or config["hidden_act"] != DEFAULTS["hidden_act"]:
            return None
        file = checkpoint.file(SAFETENSORS)
        if not (file and checkpoint.file("tokenizer.json")):
            return None
        with checkpoint.explained():
            weights = _text_weights(file)
            return cls(checkpoint, config, weights) if "head.weight" in weights else None

    def _token_ids(self, text: str) -> list[int]:
        plain = text.lower().translate(self.dropped)
        return self.tokenizer.encode(plain, add_special_tokens=False).ids

    def _embed_chunks(self, chunks: list[list[int]]) -> Array:
        padded = [chunk + [self.padding] * (self.window - len(chunk)) for chunk in chunks]
        x = self.weights["embeddings.token_embedding.weight"][padded]
        x += self.positions[: self.window]
        for number in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layers.{number}"
            x += self._attention(f"{layer}.self_attn", self._norm(f"{layer}.layer_norm1", x))
            hidden = self._linear(f"{layer}.mlp.fc1", self._norm(f"{layer}.layer_norm2", x))
            x += self._linear(f"{layer}.mlp.fc2", _gelu(hidden))
        return self._linear("head", self._norm("final_layer_norm", x[:, -1]))

    def _attention(self, name: str, x: Array) -> Array:
        shape = (*x.shape[:2], self.config["num_attention_heads"], -1)
        # Each is (texts, heads, tokens, channels).
        q, k, v = (self._linear(f"{name}.{n}_proj", x).reshape(shape).swapaxes(1, 2) for n in "qkv")
        logits = q @ k.mT * q.shape[-1] ** -0.5
        shares = softmax(logits.reshape(-1, self.window)).reshape(logits.shape)
        return self._linear(f"{name}.out_proj", (shares @ v).swapaxes(1, 2).reshape(x.shape))

    def _linear(self, name: str, x: Array) -> Array:
        rows = x.reshape(-1, x.shape[-1]) @ self.weights[f"{name}.weight"].T
        return (rows + self.weights[f"{name}.bias"]).reshape(*x.shape[:-1], -1)

    def _norm(self, name: str, x: Array) -> Array:
        deviation = np.sqrt(x.var(-1, keepdims=True) + self.config["layer_norm_eps"])
        standard = (x - x.mean(-1, keepdims=True)) / deviation
        return standard * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]


def _text_weights(file: Path) -> dict[str, Array]:
    """Views of a safetensors file. Its own library copies them, which doubles a query's time."""
    content = np.asarray(np.memmap(file, mode="r"))
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    header, data = json.loads(content[8:start].tobytes()), content[start:]
    return {
        name.removeprefix("text_model."): (
            data[slice(*entry["data_offsets"])].view("<f4").reshape(entry["shape"])
        )
        for name, entry in header.items()
        if name.startswith("text_model.") and entry["dtype"] == "F32"
    }


def _gelu(x: Array) -> Array:
    return x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x * x * x)))

"""SigLIP (Zhai et al. 2023) and SigLIP 2 (Tschannen et al. 2025) on ONNX Runtime.

The graphs are built from the published safetensors file, which is mapped into memory, so a query
reads only the text tower and its own rows of the token embeddings.
"""

import json
import string
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from semalign.core.arrays import Array, softmax, unit_rows
from semalign.core.errors import InputError
from semalign.core.parts import Parts
from semalign.encoders.checkpoint import SAFETENSORS, Checkpoint
from semalign.encoders.graph import Session
from semalign.encoders.regions import find_regions
from semalign.encoders.store import Embedding
from semalign.encoders.texts import TextNetwork, special_tokens
from semalign.encoders.transformer import Transformer
from semalign.encoders.workers import Workers

if TYPE_CHECKING:
    from PIL.Image import Image

TOWER_DEFAULTS = {
    "hidden_size": 768,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "layer_norm_eps": 1e-6,
    "hidden_act": "gelu_pytorch_tanh",
    "image_size": 224,
    "patch_size": 16,
}
"""What `config.json` leaves unsaid."""

PREPROCESSING_DEFAULTS: dict[str, Any] = {"resample": 3, "image_mean": 0.5, "image_std": 0.5}


@cache
def is_siglip(checkpoint: Checkpoint) -> bool:
    """Whether the model is a SigLIP of fixed resolution, in one float32 file as Google's are."""
    if checkpoint.config().get("model_type") != "siglip":
        return False
    activations = {tower_config(checkpoint, tower)["hidden_act"] for tower in ("vision", "text")}
    if activations != {TOWER_DEFAULTS["hidden_act"]} or checkpoint.weights().name != SAFETENSORS:
        return False
    with checkpoint.explaining_errors():
        return "vision_model.head.probe" in _mapped_tensors(checkpoint.weights())


def tower_config(checkpoint: Checkpoint, tower: str) -> dict[str, Any]:
    """The settings of the tower "vision" or "text"."""
    return TOWER_DEFAULTS | (checkpoint.config().get(f"{tower}_config") or {})


class SiglipImages:
    """The vision tower. It sees a picture squashed to a square of `side` pixels."""

    def __init__(self, checkpoint: Checkpoint, precision: str) -> None:
        graph = _tower(checkpoint, "vision", precision)
        self.side: int = graph.config["image_size"]
        self._patch_side = graph.config["patch_size"]
        self._preprocessing = PREPROCESSING_DEFAULTS | _preprocessing(checkpoint)
        self._head = SiglipHead(checkpoint)

        # A convolution whose stride is its size is a matrix product with flattened patches.
        kernel = graph.tensors["embeddings.patch_embedding.weight"]
        bias = graph.weight(graph.tensors["embeddings.patch_embedding.bias"])
        embedded = graph.product(graph.input("patches"), kernel.reshape(len(kernel), -1))
        token_count = (self.side // self._patch_side) ** 2
        embedded = graph.reshape(graph.apply("Add", embedded, bias), -1, token_count, len(kernel))
        self._session = _session(graph, graph.layer_norm(graph.encoder(embedded), "post_layernorm"))

    def embed(self, pictures: Sequence["Image"]) -> list[Embedding]:
        """Each picture's unit vector and regions."""
        return [self._head.embed(self.tokens(picture)) for picture in pictures]

    def tokens(self, picture: "Image") -> Array:
        """(patches, channels): the tower's output. One picture at a time fits the CPU's cache."""
        return self._session.run({"patches": self._patches(picture)})[0]

    def _patches(self, picture: "Image") -> Array:
        """(patches, 3 × patch side²) normalised pixels, with the patches in reading order."""
        resized = picture.resize((self.side, self.side), self._preprocessing["resample"])
        pixels = np.asarray(resized, np.float32) / 255
        pixels -= np.float32(self._preprocessing["image_mean"])
        pixels /= np.float32(self._preprocessing["image_std"])
        size = self._patch_side
        count = self.side // size
        grid = pixels[: count * size, : count * size].reshape(count, size, count, size, 3)
        return grid.transpose(0, 2, 4, 1, 3).reshape(count * count, -1)


class SiglipHead:
    """The attention pooling that turns a picture's patch tokens into its vector.

    A learned query attends to the tokens, and a residual MLP follows. With the attention masked to
    some of the tokens, the same head gives the vector of that region, in the same space.
    """

    def __init__(self, checkpoint: Checkpoint) -> None:
        graph = _tower(checkpoint, "vision", "float32")
        heads = graph.config["num_attention_heads"]
        width = graph.config["hidden_size"]
        weights = graph.tensors["head.attention.in_proj_weight"].reshape(3, heads, -1, width)
        biases = graph.tensors["head.attention.in_proj_bias"].reshape(3, heads, -1)
        # The query is fixed, so a head's logit qᵀ K x / √d is one vector's product with a token x.
        queries = weights[0] @ graph.tensors["head.probe"].ravel() + biases[0]
        self._logit_weights = np.einsum("hd,hdc->hc", queries, weights[1]) / queries.shape[1] ** 0.5
        self._value_weights = weights[2]
        self._value_biases = biases[2]

        x = graph.linear(graph.input("attended"), "head.attention.out_proj")
        x = graph.apply("Add", x, graph.mlp(graph.layer_norm(x, "head.layernorm"), "head.mlp"))
        self._session = Session(graph, x, packs_weights=True)

    def embed(self, tokens: Array) -> Embedding:
        """The vector and the regions of the picture with these (patches, channels) tokens."""
        masks, boxes = find_regions(tokens)
        whole = np.ones((1, len(tokens)), bool)
        vectors = self.pool(tokens, np.vstack([whole, masks]))
        return Embedding(vectors[0], Parts.of(vectors[1:], boxes))

    def pool(self, tokens: Array, masks: Array) -> Array:
        """A unit vector for each row of `masks`, from the tokens that it marks."""
        logits = self._logit_weights @ tokens.T
        masked = np.where(masks, logits[:, None], -np.inf)  # (heads, masks, patches)
        attention = softmax(masked.reshape(-1, len(tokens)))
        means = (attention @ tokens).reshape(len(logits), len(masks), -1)
        values = means @ self._value_weights.mT + self._value_biases[:, None]
        attended = values.swapaxes(0, 1).reshape(len(masks), -1)
        return unit_rows(self._session.run({"attended": attended}))


class SiglipTexts(TextNetwork):
    """The text tower. As in its training, text is in lower case and padded to the full window."""

    def __init__(self, checkpoint: Checkpoint, precision: str) -> None:
        graph = _tower(checkpoint, "text", precision)
        self._token_embeddings = graph.tensors["embeddings.token_embedding.weight"]
        with checkpoint.explaining_errors():
            self._tokenizer = _Tokenizer(checkpoint)
        window = len(graph.tensors["embeddings.position_embedding.weight"])
        super().__init__(window, self._tokenizer.opening, self._tokenizer.closing)

        states = graph.encoder(graph.input("embeddings"))
        last_token = graph.apply("Gather", states, graph.integers(window - 1), axis=1)
        last_token = graph.reshape(last_token, -1, graph.config["hidden_size"])
        output = graph.linear(graph.layer_norm(last_token, "final_layer_norm"), "head")
        self._session = _session(graph, output)

    def token_ids(self, text: str) -> list[int]:
        """A text's tokens, without special ones."""
        return self._tokenizer.token_ids(text)

    def embed_chunks(self, chunks: list[list[int]]) -> Array:
        """The head's output at the last position of each chunk, which is mostly padding."""
        ids = np.full((len(chunks), self.window), self._tokenizer.padding)
        for row, chunk in enumerate(chunks):
            ids[row, : len(chunk)] = chunk
        return self._session.run({"embeddings": self._token_embeddings[ids]})


class _Tokenizer:
    """A SigLIP's tokenizer, from a SentencePiece model or from `tokenizer.json`.

    The first SigLIP learned without punctuation, of which its `tokenizer.json` would keep some.
    """

    def __init__(self, checkpoint: Checkpoint) -> None:
        settings = checkpoint.settings("tokenizer_config.json") or {}
        kind = settings.get("tokenizer_class", "")
        self._drops_punctuation = kind.startswith("Siglip") and not kind.startswith("Siglip2")
        # SigLIP 2's 256,000 tokens load in a twentieth of the time from the SentencePiece model.
        names = ["tokenizer.model", "tokenizer.json"]
        if self._drops_punctuation:
            names = ["tokenizer.json", "spiece.model"]
        file = checkpoint.file(names[0]) or checkpoint.file(names[1])
        if file is None or not settings:
            raise InputError(f"{checkpoint.name} has no tokenizer: save the model's own beside it")
        if file.suffix == ".json":
            self._load_json(file, settings["pad_token"])
        else:
            self._load_sentencepiece(file, settings["pad_token"])

    def token_ids(self, text: str) -> list[int]:
        text = text.lower()
        if self._drops_punctuation:
            text = text.translate(str.maketrans("", "", string.punctuation))
        return self._encode(text)

    def _load_sentencepiece(self, file: Path, pad_token: str) -> None:
        from sentencepiece import SentencePieceProcessor

        tokenizer = SentencePieceProcessor(model_proto=file.read_bytes())
        self._encode = tokenizer.encode
        self.padding = tokenizer.piece_to_id(pad_token)
        self.opening: list[int] = []
        self.closing = [tokenizer.eos_id()]

    def _load_json(self, file: Path, pad_token: str) -> None:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(file))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # A typed "</s>" is ordinary text.
        self._encode = lambda text: tokenizer.encode(text, add_special_tokens=False).ids
        self.padding = tokenizer.token_to_id(pad_token)
        self.opening, self.closing = special_tokens(self._encode("a"), tokenizer.encode("a").ids)


def _tower(checkpoint: Checkpoint, tower: str, precision: str) -> Transformer:
    """An empty graph that has the weights and settings of the tower "vision" or "text"."""
    prefix = f"{tower}_model."
    tensors = {
        name.removeprefix(prefix): values
        for name, values in _mapped_tensors(checkpoint.weights()).items()
        if name.startswith(prefix)
    }
    config = tower_config(checkpoint, tower)
    last_weight = f"encoder.layers.{config['num_hidden_layers'] - 1}.mlp.fc2.weight"
    if last_weight not in tensors:
        raise InputError(
            f"the model {checkpoint.name} lacks weights, such as {prefix}{last_weight}"
        )
    return Transformer(tensors, config, is_quantised=precision == "int8")


def _session(graph: Transformer, output: str) -> Session:
    """8 bits serve bulk work, with a run on each core. Float32 serves a query, on all cores."""
    if graph.is_quantised:
        return Session(graph, output, packs_weights=True)
    return Session(graph, output, packs_weights=False, threads=Workers.from_environment().threads)


def _preprocessing(checkpoint: Checkpoint) -> dict[str, Any]:
    settings = checkpoint.settings("preprocessor_config.json")
    if settings is None:
        settings = (checkpoint.settings("processor_config.json") or {}).get("image_processor", {})
    return settings


def _mapped_tensors(file: Path) -> dict[str, Array]:
    """The float32 tensors of a safetensors file, as views of it. Its own library copies them."""
    content = np.asarray(np.memmap(file, mode="r"))
    data_start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    header = json.loads(content[8:data_start].tobytes())
    tensors = {}
    for name, entry in header.items():
        if entry.get("dtype") == "F32":
            start, end = entry["data_offsets"]
            data = content[data_start + start : data_start + end]
            tensors[name] = data.view("<f4").reshape(entry["shape"])
    return tensors

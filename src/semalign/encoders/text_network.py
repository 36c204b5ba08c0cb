"""A pretrained network for texts, with its own tokens, padding and pooling."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from semalign.core.arrays import Array, blocks, unit_rows
from semalign.core.errors import InputError
from semalign.encoders.checkpoint import Checkpoint
from semalign.encoders.networks import Tower
from semalign.encoders.precision import Precision

# Each takes one text's token vectors, (tokens, width). The keys are sentence-transformers' names.
# That library would bring scikit-learn's import, and cuts a long text off where we take all of it.
POOLINGS: dict[str, Callable[[Array], Array]] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
    "lasttoken": lambda tokens: tokens[-1],
}


class TextNetwork:
    """Reads a text in chunks of equal length that fit its window, and gives their mean."""

    def __init__(self, window: int, bare: list[int], marked: list[int]) -> None:
        """`bare` and `marked` are one text's tokens, without and with the special ones."""
        start = marked.index(bare[0])
        self.window = window
        self.opening, self.closing = marked[:start], marked[start + len(bare) :]

    def embed(self, texts: Sequence[str], batch_size: int) -> Array:
        chunked = [self._chunks(text) for text in texts]
        chunks = [chunk for parts in chunked for chunk in parts]
        batches = [self._embed_chunks(chunks[rows]) for rows in blocks(len(chunks), batch_size)]
        starts = np.cumsum([0, *map(len, chunked[:-1])])
        return unit_rows(np.add.reduceat(unit_rows(np.concatenate(batches)), starts))

    def _chunks(self, text: str) -> list[list[int]]:
        ids = self._token_ids(text)
        room = self.window - len(self.opening) - len(self.closing)
        parts = np.array_split(ids, max(-(-len(ids) // room), 1))
        return [self.opening + part.tolist() + self.closing for part in parts]

    def _token_ids(self, text: str) -> list[int]:
        raise NotImplementedError

    def _embed_chunks(self, chunks: list[list[int]]) -> Array:
        raise NotImplementedError


class TorchTextNetwork(TextNetwork):
    """Any text model that transformers can load."""

    def __init__(self, checkpoint: Checkpoint, precision: Precision) -> None:
        self.tower = Tower(checkpoint, "text", precision)
        from transformers import AutoTokenizer

        self.tokenizer = checkpoint.load(AutoTokenizer)
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self._tokenising = threading.Lock()  # A call changes the tokenizer's settings.
        sentence: dict[str, Any] = {}
        if not self.tower.joint:
            self.pooling = _pooling(checkpoint)
            sentence = checkpoint.settings("sentence_bert_config.json") or {}
        config = self.tower.model.config
        # SigLIP learned from lower-case text, padded to the full window with nothing masked.
        self.siglip = config.model_type.startswith("siglip")
        self.lower_case = self.siglip or sentence.get("do_lower_case", False)
        if self.tokenizer.unk_token_id in (bare := self._token_ids("a")):
            # transformers makes up an empty tokenizer for a folder that has none.
            raise InputError(f"{checkpoint.name} has no tokenizer: save the model's own beside it")
        positions = getattr(config.get_text_config(), "max_position_embeddings", 512)
        window = sentence.get("max_seq_length") or min(self.tokenizer.model_max_length, positions)
        super().__init__(window, bare, self.tokenizer("a")["input_ids"])

    def _token_ids(self, text: str) -> list[int]:
        text = text.lower() if self.lower_case else text
        with self._tokenising:
            return self.tokenizer(
                text, add_special_tokens=False, split_special_tokens=True, verbose=False
            )["input_ids"]

    def _embed_chunks(self, chunks: list[list[int]]) -> Array:
        inputs = self.tokenizer.pad(
            {"input_ids": chunks},
            padding="max_length",
            max_length=self.window if self.siglip else max(map(len, chunks)),
            padding_side="right",
            return_attention_mask=not self.siglip,
            return_tensors="pt",
        )
        output = self.tower(inputs)
        if self.tower.joint:
            return output.pooler_output.float().cpu().numpy()
        states = zip(output.last_hidden_state.float().cpu().numpy(), chunks, strict=True)
        return np.array([self.pooling(tokens[: len(chunk)]) for tokens, chunk in states])


def _pooling(checkpoint: Checkpoint) -> Callable[[Array], Array]:
    """The pooling that a sentence-transformers model declares; the mean for any other."""
    modes = ["mean"]
    for module in checkpoint.settings("modules.json") or []:
        kind = module["type"].rpartition(".")[2]
        if kind == "Pooling":
            modes = _pooling_modes(checkpoint.settings(f"{module['path']}/config.json") or {})
        elif kind not in ("Transformer", "Normalize"):
            raise InputError(f"{checkpoint.name} needs a {kind} layer: choose another text model")
    if len(modes) != 1 or modes[0] not in POOLINGS:
        raise InputError(
            f"{checkpoint.name} pools by {modes}: choose a model that uses {', '.join(POOLINGS)}"
        )
    return POOLINGS[modes[0]]


def _pooling_modes(config: dict[str, Any]) -> list[str]:
    if "pooling_mode" in config:
        return np.ravel(config["pooling_mode"]).tolist()
    flags = [name for name, chosen in config.items() if name.startswith("pooling_mode_") and chosen]
    return [
        name.removeprefix("pooling_mode_").removesuffix("_tokens").removesuffix("_token")
        for name in flags
    ]

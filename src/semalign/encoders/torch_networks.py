"""Any pretrained network that `transformers` can load, run by PyTorch: the extra `neural`."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from semalign.core.arrays import Array, unit_rows
from semalign.core.errors import InputError
from semalign.core.extras import missing_extra
from semalign.core.features import Modality
from semalign.encoders.checkpoint import Checkpoint
from semalign.encoders.siglip import SiglipHead, is_siglip
from semalign.encoders.store import Embedding
from semalign.encoders.texts import TextNetwork, special_tokens

if TYPE_CHECKING:
    from PIL.Image import Image

# Each takes one text's token vectors, (tokens, width). The keys are sentence-transformers' names.
# That library would bring scikit-learn's import, and cuts a long text off where we take all of it.
POOLINGS: dict[str, Callable[[Array], Array]] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
    "lasttoken": lambda tokens: tokens[-1],
}
INPUT_NAMES = {"image": "pixel_values", "text": "input_ids"}
OTHER_TOWER = {"image": "text_model", "text": "vision_model"}

# One thread at a time uses the device, while the others decode. Two would crash Apple's MPS.
_DEVICE_LOCK = threading.Lock()


class Tower:
    """The part of a model that reads one modality, on a GPU if there is one."""

    def __init__(self, checkpoint: Checkpoint, modality: Modality, precision: str) -> None:
        torch = _import_torch(checkpoint)
        model = _load_model(checkpoint)
        self.is_joint = all(hasattr(model, f"get_{kind}_features") for kind in INPUT_NAMES)
        reads_modality = self.is_joint or model.main_input_name == INPUT_NAMES[modality]
        if not reads_modality or model.config.is_encoder_decoder:
            raise InputError(f"neural_{modality}.model: {checkpoint.name} is no {modality} encoder")
        if self.is_joint:
            # Weights are mapped from their file, so a tower that is dropped here is never read.
            setattr(model, OTHER_TOWER[modality], None)
        self._device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self._dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
        with _DEVICE_LOCK:
            self.model = model.to(self._device, self._dtype).eval()
        self._forward = getattr(model, f"get_{modality}_features") if self.is_joint else model

    def run(self, inputs: Any) -> dict[str, Array]:
        """The model's `pooler_output` and `last_hidden_state`, as far as it has them."""
        import torch

        with _DEVICE_LOCK, torch.inference_mode():
            placed = {
                name: tensor.to(self._device, self._dtype if tensor.is_floating_point() else None)
                for name, tensor in inputs.items()
            }
            output = self._forward(**placed)
            names = {"pooler_output", "last_hidden_state"} & output.keys()
            return {name: output[name].float().cpu().numpy() for name in names}


class TorchImages:
    """A network for pictures, with its own preprocessing. It sees `side` pixels across."""

    def __init__(self, checkpoint: Checkpoint, precision: str) -> None:
        self._tower = Tower(checkpoint, "image", precision)
        from transformers import AutoImageProcessor

        # Pillow's resizing, so that vectors do not depend on whether torchvision is installed.
        self._processor = _load(AutoImageProcessor, checkpoint, backend="pil")
        sizes = dict(self._processor.size or {}).values()
        self.side: int = max(filter(None, sizes), default=224)
        self._siglip_head = SiglipHead(checkpoint) if is_siglip(checkpoint) else None
        model = self._tower.model
        self._has_class_token = any("cls_token" in name for name, _ in model.named_parameters())
        if model.config.model_type == "vit_mae":
            model.config.mask_ratio = 0.0  # As saved, it hides three patches in four, at random.

    def embed(self, pictures: Sequence["Image"]) -> list[Embedding]:
        """Each picture's unit vector. Only a SigLIP gives regions too."""
        output = self._tower.run(self._processor(list(pictures), return_tensors="pt"))
        if self._siglip_head:
            return [self._siglip_head.embed(tokens) for tokens in output["last_hidden_state"]]
        return [Embedding(vector) for vector in unit_rows(self._pooled(output))]

    def _pooled(self, output: dict[str, Array]) -> Array:
        if "pooler_output" in output:
            pooled = output["pooler_output"]
            return pooled.reshape(len(pooled), -1)
        states = output["last_hidden_state"]
        if states.ndim == 4:  # (pictures, channels, height, width)
            return states.mean(axis=(2, 3))
        return states[:, 0] if self._has_class_token else states.mean(axis=1)


class TorchTexts(TextNetwork):
    """A network for texts, with its own tokens, padding and pooling."""

    def __init__(self, checkpoint: Checkpoint, precision: str) -> None:
        self._tower = Tower(checkpoint, "text", precision)
        from transformers import AutoTokenizer

        self._tokenizer = _load(AutoTokenizer, checkpoint)
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        self._tokenizer_lock = threading.Lock()  # A call changes the tokenizer's settings.
        sentence_config: dict[str, Any] = {}
        if not self._tower.is_joint:
            self._pooling = _declared_pooling(checkpoint)
            sentence_config = checkpoint.settings("sentence_bert_config.json") or {}
        config = self._tower.model.config
        # SigLIP learned from lower-case text, padded to the full window with nothing masked.
        self._is_siglip = config.model_type.startswith("siglip")
        self._is_lower_case = self._is_siglip or sentence_config.get("do_lower_case", False)

        bare = self.token_ids("a")
        if self._tokenizer.unk_token_id in bare:
            # transformers makes up an empty tokenizer for a folder that has none.
            raise InputError(f"{checkpoint.name} has no tokenizer: save the model's own beside it")
        positions = getattr(config.get_text_config(), "max_position_embeddings", 512)
        longest = min(self._tokenizer.model_max_length, positions)
        window = sentence_config.get("max_seq_length") or longest
        super().__init__(window, *special_tokens(bare, self._tokenizer("a")["input_ids"]))

    def token_ids(self, text: str) -> list[int]:
        """A text's tokens, without special ones."""
        if self._is_lower_case:
            text = text.lower()
        with self._tokenizer_lock:
            return self._tokenizer(
                text, add_special_tokens=False, split_special_tokens=True, verbose=False
            )["input_ids"]

    def embed_chunks(self, chunks: list[list[int]]) -> Array:
        """A joint model's projected output, or another's pooled tokens."""
        inputs = self._tokenizer.pad(
            {"input_ids": chunks},
            padding="max_length",
            max_length=self.window if self._is_siglip else max(map(len, chunks)),
            padding_side="right",
            return_attention_mask=not self._is_siglip,
            return_tensors="pt",
        )
        output = self._tower.run(inputs)
        if self._tower.is_joint:
            return output["pooler_output"]
        states = zip(output["last_hidden_state"], chunks, strict=True)
        return np.array([self._pooling(tokens[: len(chunk)]) for tokens, chunk in states])


def _import_torch(checkpoint: Checkpoint) -> Any:
    if not (find_spec("torch") and find_spec("transformers")):
        need = f"{checkpoint.name}, unlike a SigLIP in int8 or float32, needs PyTorch"
        raise missing_extra(need, "neural")
    if sys.platform == "darwin":
        # PyTorch and FAISS each bring an OpenMP library. On macOS the second aborts the process,
        # and the two can share it only if neither starts threads.
        os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")
        os.environ.setdefault("OMP_NUM_THREADS", "1")
    import torch

    return torch


def _load_model(checkpoint: Checkpoint) -> Any:
    from transformers import AutoModel, logging

    # Its report of unused classifier heads is noise; missing weights are checked below.
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    # A configuration that chose the attention could name a kernel on the hub, and have it run.
    model, report = _load(
        AutoModel,
        checkpoint,
        dtype="float32",
        attn_implementation="eager",
        output_loading_info=True,
    )
    missing = sorted(report["missing_keys"])
    needed = [name for name in missing if not name.startswith("pooler.")]
    if needed:
        raise InputError(f"the model {checkpoint.name} lacks weights, such as {needed[0]}")
    if missing:
        # A ViT that was trained to classify has no pooler, and would get a random one.
        model.pooler = None
    return model


def _load(loader: Any, checkpoint: Checkpoint, **options: Any) -> Any:
    """Open the model's folder with one of transformers' classes. No code in it is ever run."""
    folder = checkpoint.weights().parent
    # Another program may have fetched only some files. Offline, those have to do.
    with suppress(InputError):
        checkpoint.fetch_support_files()
    with checkpoint.explaining_errors():
        return loader.from_pretrained(folder, trust_remote_code=False, **options)


def _declared_pooling(checkpoint: Checkpoint) -> Callable[[Array], Array]:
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

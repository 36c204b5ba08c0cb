"""Loading pretrained networks with transformers, once per process."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from semalign.core.errors import InputError
from semalign.core.features import Modality
from semalign.encoders.checkpoint import Checkpoint
from semalign.encoders.precision import Precision, device_for, has_bfloat16
from semalign.encoders.workers import Workers

T = TypeVar("T")

# transformers changes global state while it builds a model.
_LOADING = threading.RLock()
_OTHER_HALF = {"image": "text_model", "text": "vision_model"}


def shared(load: Callable[..., T], *arguments: Any) -> T:
    """`load(*arguments)`, done once however many threads ask."""
    with _LOADING:
        return _remembered(load, *arguments)


@lru_cache(maxsize=16)
def _remembered(load: Callable[..., Any], *arguments: Any) -> Any:
    return load(*arguments)


def spread(
    work: Callable[[Sequence[Any]], list[T]],
    items: Sequence[Any],
    title: str,
    batch: int,
    workers: Workers,
) -> Iterator[T]:
    """A batch to each core: that beats all cores on each, and decodes while others compute."""
    if workers.scheduler:
        yield from workers.map_batches(work, items, title, batch)
        return
    import torch

    before = torch.get_num_threads()
    cores = workers.count or before
    threads = min(cores, -(-len(items) // batch))
    torch.set_num_threads(cores // threads)
    try:
        yield from Workers(count=threads).map_batches(work, items, title, batch)
    finally:
        torch.set_num_threads(before)


def is_joint(checkpoint: Checkpoint) -> bool:
    """Whether the model has a tower for images and one for texts."""
    return {"text_config", "vision_config"} <= checkpoint.config().keys()


class Tower:
    """The part of a model that reads one modality, on the best device at hand."""

    def __init__(self, checkpoint: Checkpoint, modality: Modality, precision: Precision) -> None:
        import torch

        from semalign.encoders import products

        model = _model(checkpoint)
        self.joint = all(hasattr(model, f"get_{side}_features") for side in _OTHER_HALF)
        takes = {"image": "pixel_values", "text": "input_ids"}[modality]
        if not (self.joint or model.main_input_name == takes) or model.config.is_encoder_decoder:
            raise InputError(f"neural_{modality}.model: {checkpoint.name} is no {modality} encoder")
        if self.joint:
            # Weights are mapped from their file, so a half that is dropped here is never read.
            setattr(model, _OTHER_HALF[modality], None)
        self.device = device_for(precision)
        self.dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
        self.model = model.to(self.device, self.dtype).eval()
        if precision == "int8":
            products.speed_up(model, products.ByteProduct)
        elif precision == "bfloat16" and self.device == "cpu" and has_bfloat16():
            products.speed_up(model, products.packed_product)
        self._forward = getattr(model, f"get_{modality}_features") if self.joint else model

    def __call__(self, inputs: Any) -> Any:
        import torch

        with torch.inference_mode():
            return self._forward(**{name: self._placed(value) for name, value in inputs.items()})

    def _placed(self, tensor: Any) -> Any:
        return tensor.to(self.device, self.dtype if tensor.is_floating_point() else None)


def _model(checkpoint: Checkpoint) -> Any:
    # Given a name and not a folder, transformers would ask a service to convert old weights.
    folder = checkpoint.folder()
    import torch
    from transformers import AutoModel, logging

    # Its report of unused classifier heads is noise; missing weights are checked below.
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with checkpoint.explained():
        model, report = AutoModel.from_pretrained(
            folder, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
    missing = sorted(report["missing_keys"])
    if lacking := [name for name in missing if not name.startswith("pooler.")]:
        raise InputError(f"the model {checkpoint.name} lacks weights, such as {lacking[0]}")
    if missing:
        # A ViT that was trained to classify has no pooler, and would get a random one.
        model.pooler = None
    return model

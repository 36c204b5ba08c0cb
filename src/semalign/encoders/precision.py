"""Which numbers a network computes with."""

import os
from typing import Any, Literal, TypeAlias, cast, get_args

from semalign.core.errors import InputError

Precision: TypeAlias = Literal["auto", "float32", "bfloat16", "int8"]

VARIABLE = "SEMALIGN_PRECISION"
NARROW = 256  # A network of fewer channels gains too little to be worth any rounding.


def chosen_precision(asked: Precision, config: dict[str, Any]) -> Precision:
    """What `asked` means on this machine, for the model that `config` describes."""
    if asked == "auto":
        asked = cast(Precision, os.environ.get(VARIABLE, "").strip() or "auto")
    if asked not in get_args(Precision):
        raise InputError(f"{VARIABLE} should be one of {get_args(Precision)}, but is {asked!r}")
    return _fastest(config) if asked == "auto" else asked


def device_for(precision: Precision) -> Any:
    import torch

    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return accelerator if accelerator and precision != "int8" else "cpu"


def has_bfloat16() -> bool:
    """Without the processor's own instructions, bfloat16 is several times slower than float32."""
    import torch

    return torch.cpu._is_avx512_bf16_supported()


def _fastest(config: dict[str, Any]) -> Precision:
    vision = config.get("vision_config") or config
    if max(vision.get("hidden_sizes") or [vision.get("hidden_size", NARROW)]) < NARROW:
        return "float32"
    import torch

    if device_for("float32") != "cpu":
        return "float32"
    if has_bfloat16():
        return "bfloat16"
    # How much int8 loses depends on a network's outliers, and only SigLIP's were measured.
    is_siglip = config.get("model_type") == "siglip"
    return "int8" if is_siglip and torch.cpu._is_avx2_supported() else "float32"

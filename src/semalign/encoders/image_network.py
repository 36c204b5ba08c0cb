"""A pretrained network for pictures, with its own preprocessing and pooling."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from semalign.core.arrays import Array, unit_rows
from semalign.encoders.checkpoint import Checkpoint
from semalign.encoders.networks import Tower
from semalign.encoders.precision import Precision

if TYPE_CHECKING:
    from PIL.Image import Image


class ImageNetwork:
    """Gives unit vectors of pictures, which it sees at `side` pixels across."""

    def __init__(self, checkpoint: Checkpoint, precision: Precision) -> None:
        self.tower = Tower(checkpoint, "image", precision)
        from transformers import AutoImageProcessor

        # Pillow's resizing, so that vectors do not depend on whether torchvision is installed.
        self.processor = checkpoint.load(AutoImageProcessor, backend="pil")
        self.side: int = max(filter(None, dict(self.processor.size or {}).values()), default=224)
        model = self.tower.model
        self.has_class_token = any("cls_token" in name for name, _ in model.named_parameters())
        if model.config.model_type == "vit_mae":
            model.config.mask_ratio = 0.0  # As saved, it hides three patches in four, at random.

    def embed(self, pictures: Sequence["Image"]) -> Array:
        output = self.tower(self.processor(list(pictures), return_tensors="pt"))
        return unit_rows(self._pooled(output).float().cpu().numpy())

    def _pooled(self, output: Any) -> Any:
        if (pooled := output.get("pooler_output")) is not None:
            return pooled.flatten(1)
        states = output.last_hidden_state
        if states.ndim == 4:  # (pictures, channels, height, width)
            return states.mean((2, 3))
        return states[:, 0] if self.has_class_token else states.mean(1)

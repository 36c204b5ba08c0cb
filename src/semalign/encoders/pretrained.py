"""The pair of encoders that a model's name stands for."""

from semalign.encoders.checkpoint import DEFAULT_MODEL
from semalign.encoders.neural import NeuralImageEncoder, NeuralTextEncoder

__all__ = ["DEFAULT_MODEL", "pretrained_encoders"]


def pretrained_encoders(
    model: str | None = None,
) -> tuple[NeuralImageEncoder, NeuralTextEncoder | None]:
    """The pinned encoder of pictures, and that of texts if the model has a tower for them.

    Args:
        model: A name on the Hugging Face hub, or a folder. None is the default model.
    """
    image = NeuralImageEncoder(model=model or DEFAULT_MODEL).pinned()
    return image, image.text_half()

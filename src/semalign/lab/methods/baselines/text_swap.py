"""The simplest use of gallery text, which the RIS paper mentions and does not report."""

import numpy as np

from semalign.core.arrays import Array
from semalign.lab.methods.families import Regulariser
from semalign.lab.methods.items import Items


class TextSwap(Regulariser):
    """Replaces a gallery image's SMN by that of its text, where it has one."""

    def regularise(self, items: Items) -> Array:
        """The text's SMN, or else the image's."""
        images = self.sharpen(items.image.smn)
        return np.where(items.text.present[:, None], items.text.smn, images)

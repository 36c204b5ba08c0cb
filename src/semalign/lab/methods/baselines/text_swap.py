"""The simplest use of gallery text, which the RIS paper mentions and does not report."""

import numpy as np

from semalign.core.arrays import Array
from semalign.lab.methods.items import Items
from semalign.lab.methods.shapes import Regulariser


class TextSwap(Regulariser):
    """Replaces a gallery image's SMN by that of its text, where it has one."""

    def regularise(self, items: Items) -> Array:
        return np.where(items.text.present[:, None], items.text.smn, items.image.smn)

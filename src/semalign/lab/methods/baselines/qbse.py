"""Query by semantic example (Rasiwasia, Moreno and Vasconcelos, 2007)."""

from semalign.core.arrays import Array
from semalign.lab.methods.families import Regulariser
from semalign.lab.methods.items import Items
from semalign.lab.methods.method import Need


class QBSE(Regulariser):
    """Compares image SMNs as they are, and ignores text."""

    needs = (Need.LABELS,)

    def regularise(self, items: Items) -> Array:
        """The image SMNs, only sharpened."""
        return self.sharpen(items.image.smn)

"""Query by semantic example (Rasiwasia, Moreno and Vasconcelos, 2007)."""

from semalign.core.arrays import Array
from semalign.lab.methods.items import Items
from semalign.lab.methods.needs import Need
from semalign.lab.methods.shapes import Regulariser


class QBSE(Regulariser):
    """Compares image SMNs as they are, and ignores text."""

    needs = (Need.LABELS,)

    def regularise(self, items: Items) -> Array:
        return items.image.smn

"""Semantic matching (Rasiwasia et al., 2010)."""

from semalign.core.arrays import Array
from semalign.core.features import Modality
from semalign.lab.methods.items import View
from semalign.lab.methods.shapes import SharedSpace


class SemanticMatching(SharedSpace):
    """Compares an image's SMN with a text's. Under "dot" it is `posterior` without its cosine."""

    def project(self, view: View, modality: Modality) -> Array:
        return view.smn

"""Semantic matching (Rasiwasia et al., 2010)."""

from semalign.core.arrays import Array
from semalign.core.features import Modality
from semalign.lab.methods.families import SharedSpace
from semalign.lab.methods.items import View


class SemanticMatching(SharedSpace):
    """Compares an image's SMN with a text's. Under "dot" it is `posterior` without its cosine."""

    def project(self, view: View, modality: Modality) -> Array:
        """The SMNs themselves."""
        return view.smn

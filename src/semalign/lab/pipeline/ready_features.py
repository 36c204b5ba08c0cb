"""Features that need no fitted encoder: the source's own, or a pretrained network's."""

from semalign.core.features import Modality
from semalign.core.files import read_tree, write_tree
from semalign.lab.pipeline import paths


def pass_on_ready_features(modality: Modality) -> bool:
    """Make them the modality's features, if there are any. Precomputed ones have no encoder."""
    features = read_tree(paths.precomputed(modality)) or read_tree(paths.neural_features(modality))
    if features:
        write_tree(paths.features(modality), features)
        write_tree(paths.encoder(modality), read_tree(paths.neural_encoder(modality)))
    return bool(features)

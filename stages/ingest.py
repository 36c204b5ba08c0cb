"""The stage `ingest`."""

from semalign.core.features import MODALITIES
from semalign.core.files import write_csv, write_json
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.inputs import feature_matrices, write_catalogue
from semalign.lab.pipeline.matrices import write_matrices
from semalign.lab.pipeline.params import Params
from semalign.lab.pipeline.source import item_matrices, read_source


def main(params: Params) -> None:
    """Read the source. Pictures, texts and labels go to separate files, so each changes alone."""
    dataset = read_source(params)
    items = dataset.to_items()
    ids = [item.id for item in items]
    write_catalogue(items, dataset.credit)
    write_matrices(paths.ITEMS, item_matrices(dataset))
    write_json(paths.IMAGES, {"id": ids, "path": dataset.image_paths, "digest": dataset.digests})
    write_json(paths.TEXTS, {"id": ids, "text": [item.text for item in items]})
    write_csv(paths.SKIPPED, ["where", "reason"], map(vars, dataset.skipped))
    for modality in MODALITIES:
        features = dataset.features.get(modality)
        matrices = {} if features is None else {"id": ids} | feature_matrices(features)
        write_matrices(paths.precomputed(modality), matrices)

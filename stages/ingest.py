"""Read the source, a row to a picture. Its parts go to separate files, so each changes alone."""

import logging
from pathlib import Path

from semalign.core.features import MODALITIES
from semalign.core.files import write_csv, write_json, write_tree
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import Params
from semalign.lab.pipeline.source import read_pictures, split_facts
from semalign.sources.dataset import Dataset


def main(params: Params) -> None:
    dataset = read_pictures(params)
    warn_of_unwatched_images(dataset, params.source)
    table = dataset.items.to_dict("list")
    write_json(paths.TABLE, {"columns": table, "credit": dataset.credit})
    write_json(paths.IMAGES, {"paths": dataset.image_paths, "digests": dataset.digests})
    write_json(paths.LOOKS, [row.perceptual_hash.hex() for row in dataset.entries])
    write_json(paths.TEXTS, table["text"])
    write_json(paths.CAPTIONS, [row.texts for row in dataset.entries])
    write_json(paths.CLASSES, dataset.classes)
    write_tree(paths.ITEMS, {"ids": table["id"], **split_facts(dataset)})
    write_tree(paths.LABELS, {"labels": dataset.labels, "classes": dataset.classes})
    write_csv(paths.SKIPPED, ["where", "reason"], map(vars, dataset.skipped))
    for modality in MODALITIES:
        features = dataset.features.get(modality)
        write_tree(paths.precomputed(modality), None if features is None else vars(features))


def warn_of_unwatched_images(dataset: Dataset, source: Path) -> None:
    folders, watched = {Path(path).parent for path in dataset.image_paths if path}, source.resolve()
    if not all(folder.resolve().is_relative_to(watched) for folder in folders):
        logging.warning(
            f"DVC watches only {source}, and will miss a changed image: set source to a folder "
            "that holds both manifest and images, or run `dvc repro --force ingest` after a change"
        )

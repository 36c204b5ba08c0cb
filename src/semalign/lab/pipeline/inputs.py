"""The files that methods learn from: the items, the split, the features and the SMNs."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semalign.core.arrays import Array
from semalign.core.features import Features, Modality
from semalign.core.files import read_json, read_tree, write_json, write_tree
from semalign.lab.methods.items import Items, Training, View
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.matrices import read_matrices, write_matrices

if TYPE_CHECKING:
    from semalign.sources.items import Item


def write_catalogue(items: "Sequence[Item]", credit: str) -> None:
    """Store all that the source says of each item, in the order of the matrices' rows."""
    records = [asdict(item) | {"perceptual_hash": item.perceptual_hash.hex()} for item in items]
    write_json(paths.CATALOGUE, {"credit": credit, "items": records})


def read_catalogue() -> "list[Item]":
    """The item that each row of the matrices stands for."""
    from semalign.sources.items import Item

    def item(record: dict[str, Any]) -> Item:
        record |= {name: tuple(value) for name, value in record.items() if isinstance(value, list)}
        record["perceptual_hash"] = bytes.fromhex(record["perceptual_hash"])
        return Item(**record)

    return [item(record) for record in read_json(paths.CATALOGUE)["items"]]


def read_credit() -> str:
    """The text of the source's CREDIT.txt, or ""."""
    return read_json(paths.CATALOGUE)["credit"]


def feature_matrices(features: Features) -> dict[str, Any]:
    """Features as the members of a file."""
    return {
        "features": features.values,
        "present": features.present,
        "kind": features.kind,
        "model": features.space,
    }


def stored_features(matrices: dict[str, Any]) -> Features:
    """The inverse of `feature_matrices`."""
    values = matrices["features"]
    return Features(values, matrices["kind"], matrices["present"], matrices.get("model"))


def write_features(modality: Modality, ids: list[str], features: Features, encoder: str) -> None:
    """Store a modality's features, with the name of the encoder that really made them."""
    about = {"id": ids, "encoder": encoder, "columns": features.values.shape[1]}
    write_matrices(paths.features(modality), about | feature_matrices(features))


def use_precomputed_features(modality: Modality, ids: list[str]) -> bool:
    """Make the source's own features the modality's, if it has any. They have no encoder."""
    matrices = read_matrices(paths.precomputed(modality))
    if matrices:
        write_features(modality, ids, stored_features(matrices), "precomputed")
        write_unfitted(paths.encoder(modality))
    return bool(matrices)


def read_features(modality: Modality) -> Features:
    """Every item's features in one modality."""
    return stored_features(read_matrices(paths.features(modality)))


def read_smn(modality: Modality) -> Array:
    """(n, L): every item's SMN, as the fitted classifier gives it."""
    return read_matrices(paths.smn(modality), "smn")["smn"]


def read_training_smn(modality: Modality) -> Array:
    """The SMNs of the training items that methods learn from, which by default are out of fold."""
    return read_matrices(paths.smn(modality), "training_smn")["training_smn"]


def write_unfitted(path: Path) -> None:
    """Stand in for an estimator that this run has no use for, since DVC needs every output."""
    write_tree(path, None)


def is_fitted(path: Path) -> bool:
    """Whether a file holds an estimator, and not what `write_unfitted` wrote."""
    return read_tree(path) is not None


def read_training_rows() -> Array:
    """The rows of the training items."""
    return read_matrices(paths.TRAINING, "rows")["rows"]


def read_items(with_features: bool = True) -> Items:
    """Every item's features and SMNs. Without features, it reads only the SMNs' files."""
    return Items(_read_view("image", with_features), _read_view("text", with_features))


def read_training(with_features: bool = True) -> Training:
    """The training items, with their labels and their SMNs for training."""
    training = read_matrices(paths.TRAINING)

    def view(modality: Modality) -> View:
        features = _read_view(modality, with_features).features[training["rows"]]
        return View(features, read_training_smn(modality))

    return Training(
        view("image"),
        view("text"),
        labels=training["labels"],
        groups=training["group"],
        multilabel=training["multilabel"],
        validation=training.get("validation"),
        classes=tuple(training["classes"].tolist()),
    )


def _read_view(modality: Modality, with_features: bool) -> View:
    stored = read_matrices(paths.smn(modality), "smn", "present", "model")
    if with_features:
        return View(read_features(modality), stored["smn"])
    blank = replace(Features.blank(stored["present"]), space=stored.get("model"))
    return View(blank, stored["smn"])

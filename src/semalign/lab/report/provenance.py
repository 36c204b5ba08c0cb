"""What a run really used, in words, for the report and for each table's caption."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from semalign.core.features import MODALITIES
from semalign.core.registry import CLASSIFIERS, METHODS

FEATURE_TITLES = {
    "sift": "dense SIFT histograms of {columns:,} bins",
    "lda": "{columns:,} LDA topics",
    "tfidf": "TF-IDF of {columns:,} words",
    "neural": "{model}",
    "precomputed": "the source's own features of {columns:,} columns",
}
ENCODER_SECTIONS = {
    "sift": ["descriptors", "codebook", "image_features"],
    "lda": ["lda", "transductive"],
    "tfidf": ["tfidf", "transductive"],
}
"""The keys of params.yaml that count only if that encoder ran."""


def describe_run(protocol: dict[str, Any], similarities: str = "", commit: str = "") -> str:
    """The dataset, split, features, similarity, commit and version behind some results.

    `protocol` is the content of metrics/protocol.json. What an older one lacks is left unsaid.
    `similarities` is from `describe_similarities`.
    """
    origin = "its own" if protocol.get("split") == "given" else "a random"
    sentences = [
        f"Dataset {protocol.get('dataset', 'unrecorded')}, {origin} "
        f"{protocol.get('evaluate_on', 'test')} split: {protocol['training_items']:,} items "
        f"train and {protocol['held_out_items']:,} are scored"
    ]
    for modality, features in protocol.get("features", {}).items():
        if features:
            sentences.append(f"{modality.capitalize()}s: {describe_features(features)}")
            if modality == "text" and protocol["transductive"]:
                sentences[-1] += ", learned from held-out texts too (transductive)"
    if protocol.get("classifier"):
        sentences.append(f"SMNs: {protocol['classifier']} classifier")
    if similarities:
        sentences.append(f"Compared by similarity {similarities}")
    if commit:
        sentences.append(f"Commit {commit}")
    if "version" in protocol:
        sentences.append(f"Version: semalign {protocol['version']}")
    return ". ".join(sentences) + "."


def describe_similarities(
    methods: Iterable[str], parameters: Mapping[str, Any], tuned: Mapping[str, dict[str, Any]]
) -> str:
    """Which methods compared by which similarity or distance, as in "kl for ris, qbse".

    Args:
        parameters: Those of params.yaml, by dotted name.
        tuned: By method, what training folds chose, where that is known.
    """
    users: dict[str, list[str]] = {}
    for method in dict.fromkeys(name for name in methods if name in METHODS):
        defaults = METHODS[method].cls().get_params()
        for name, key in (("similarity", "similarity"), ("distance", f"{method}.distance")):
            if name in defaults:
                value = tuned.get(method, {}).get(name) or parameters.get(key, defaults[name])
                if not isinstance(value, str):
                    value = value[0] if len(value) == 1 else "chosen on training folds"
                users.setdefault(value, []).append(method)
    return "; ".join(f"{value} for {', '.join(names)}" for value, names in users.items())


def describe_features(features: dict[str, Any]) -> str:
    """One modality's features, from their entry in the protocol."""
    return FEATURE_TITLES[features["encoder"]].format(**features)


def used_parameters(
    values: dict[str, Any], protocol: dict[str, Any], methods: Sequence[str]
) -> dict[str, Any]:
    """params.yaml without the keys of encoders, classifiers and methods that did not run."""
    unused = {key for keys in ENCODER_SECTIONS.values() for key in keys}
    for modality in MODALITIES:
        encoder = (protocol["features"][modality] or {}).get("encoder")
        unused -= set(ENCODER_SECTIONS.get(encoder or "", ()))
        if encoder != "neural":
            unused.add(f"neural_{modality}")
        if encoder in (None, "precomputed"):
            unused.add(f"{modality}_encoder")
    unused |= CLASSIFIERS.keys() - {protocol["classifier"]}
    unused |= METHODS.keys() - set(methods)
    if protocol["split"] == "given" and protocol["evaluate_on"] == "test":
        unused.add("test_fraction")
    return {key: value for key, value in values.items() if key not in unused}

"""A small collection of drawn patterns, and a model of it in the pipeline's layout."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from semalign.core.arrays import dense
from semalign.core.features import Features
from semalign.index.index import Index
from semalign.index.stored_model import write_model_record
from semalign.index.writer import write_project_index
from semalign.lab.features.codebook import Codebook
from semalign.lab.features.sift import DenseSift
from semalign.lab.features.tfidf import TfIdf
from semalign.lab.features.visual_words import VisualWords
from semalign.lab.methods.items import Items, Training, View
from semalign.lab.methods.method import method_class
from semalign.lab.semantics.logistic import LogisticClassifier
from semalign.media.decoding import decode
from semalign.sources.loading import load_dataset, read_collection
from semalign.sources.options import SourceOptions

WORDS = {
    "columns": ["upright", "pillar", "fence", "tall"],
    "dots": ["spot", "round", "bubble", "speck"],
    "rows": ["level", "shelf", "horizon", "flat"],
}
METHODS = ("ris", "pfar", "posterior", "qbse", "sm")
CREDIT = "Patterns drawn by the tests."


def draw_pattern(path, kind, seed, side=48):
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:side, :side] * rng.uniform(0.4, 0.7) + rng.uniform(0, 6)
    wave = {"columns": np.sin(x), "rows": np.sin(y), "dots": np.sin(x) * np.sin(y)}[kind]
    levels = 128 + 60 * wave + rng.normal(0, 40, wave.shape)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(levels.clip(0, 255).astype(np.uint8)).save(path)
    return path


def write_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def write_collection(folder, count=48, seed=0, side=48):
    """Write pictures and their manifest, and return its rows. Every fifth has no text."""
    rng = np.random.default_rng(seed)
    rows = []
    for number in range(count):
        kind = list(WORDS)[number % 3]
        draw_pattern(folder / f"{number}.png", kind, (seed, number), side)
        text = " ".join(["pattern", *rng.choice(WORDS[kind], 2, replace=False)])
        text = "" if number % 5 == 4 else text
        rows.append({"image": f"{number}.png", "text": text, "label": kind, "box": f"B{number}"})
    write_rows(folder / "manifest.csv", rows)
    return rows


def train(source, project, methods=METHODS, text_encoder=None, classifiers=None, words=16):
    """Write data/model and data/index under `project`; return the items and fitted methods."""
    dataset, model = load_dataset(source), Path(project, "data/model")
    paths, texts = dataset.image_paths, dataset.items["text"].tolist()
    sift = DenseSift(patch_sizes=(16,))
    descriptors = np.vstack([sift.describe(decode(path, sift.max_side)) for path in paths])
    encoders = (
        VisualWords.of(sift, Codebook(words=words).fit(descriptors)),
        (text_encoder or TfIdf()).fit(texts),
    )
    classifiers = classifiers or [LogisticClassifier(c=10, folds=3) for _ in encoders]
    out_of_fold, views = [], []
    for modality, encoder, classifier, inputs in zip(
        ("image", "text"), encoders, classifiers, (paths, texts), strict=True
    ):
        features = encoder.transform(inputs)
        out_of_fold.append(View(features, classifier.fit_transform(features, dataset.labels)))
        views.append(View(features, classifier.transform(features)))
        encoder.save(model / f"{modality}_encoder.npz")
        classifier.save(model / f"{modality}_classifier.npz")
    training = Training(*out_of_fold, dataset.labels, dataset.groups, classifiers[0].multilabel_)
    fitted = {name: method_class(name)().train(training) for name in methods}
    for name, method in fitted.items():
        method.save(model / "methods" / f"{name}.npz")
    write_model_record(model, dataset.classes, list(methods), {})
    items = read_collection(Path(source), SourceOptions()).items
    items = [replace(item, path=path) for item, path in zip(items, paths, strict=True)]
    features = [view.features for view in views]
    write_project_index(Path(project, "data/index"), Path(source), items, *features, model, CREDIT)
    return Items(*views), fitted


def contents(folder):
    """All that an index holds, in a form that can be compared."""
    index = Index.open(Path(folder))
    rows = np.arange(len(index))
    vectors = (dense(side.features(rows).values) for side in (index.images, index.texts))
    return (
        index.catalogue.items(rows),
        *(part.round(5).tolist() for part in vectors),
        index.model and index.model.digests,
    )


def catalogue_of(items):
    nothing = Features.blank(np.zeros(len(items), bool))
    return Index.of(items, nothing, nothing).catalogue

"""`python -m benchmarks.short_queries SOURCE`: how well each text encoder reads a few words."""

import argparse
import logging
from pathlib import Path

import numpy as np

from benchmarks.harness import publish
from semalign import load_dataset
from semalign.core.labels import folds
from semalign.core.tokens import tokenise
from semalign.lab.features.lda import LDA
from semalign.lab.features.tfidf import TfIdf
from semalign.lab.features.vocabulary import STOP_WORDS
from semalign.lab.semantics.logistic import LogisticClassifier

LENGTHS = (1, 2, 3)
DRAWS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    dataset = load_dataset(parser.parse_args().source)
    logging.disable(logging.WARNING)  # Unknown words are part of the measurement.
    texts = dataset.items["text"].to_numpy()
    labels = dataset.labels
    train, held_out = next(iter(folds(labels, np.arange(len(labels)), 3, 0)))
    asked = held_out.repeat(DRAWS)
    random = np.random.default_rng(0)
    shuffled = [
        random.permutation([word for word in tokenise(texts[row]) if word not in STOP_WORDS])
        for row in asked
    ]
    query_sets = [[" ".join(words[:length]) for words in shuffled] for length in LENGTHS]
    query_sets.append(texts[asked])
    rows = []
    for name, encoder in {"`lda`": LDA(), "`tfidf`": TfIdf()}.items():
        features = encoder.fit(texts[train]).transform(texts[train])
        classifier = LogisticClassifier().fit(features, labels[train])
        cells = [name]
        for queries in query_sets:
            guesses = classifier.transform(encoder.transform(queries)).argmax(axis=1)
            cells.append(f"{labels[asked, guesses].mean():.2f}")
        rows.append(cells)
    header = ["`text_encoder`", "One word", "Two", "Three", "The whole text"]
    publish("results.md", "short queries", header, rows)


if __name__ == "__main__":
    main()

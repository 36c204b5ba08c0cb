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

LENGTHS, DRAWS = (1, 2, 3), 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    dataset = load_dataset(parser.parse_args().source)
    logging.disable(logging.WARNING)  # Unknown words are part of the measurement.
    texts, labels = dataset.items["text"].to_numpy(), dataset.labels
    train, held = next(iter(folds(labels, np.arange(len(labels)), 3, 0)))
    rng, asked = np.random.default_rng(0), held.repeat(DRAWS)
    drawn = [
        rng.permutation([w for w in tokenise(texts[row]) if w not in STOP_WORDS]) for row in asked
    ]
    queries = [[" ".join(words[:length]) for words in drawn] for length in LENGTHS]
    rows = []
    for name, encoder in {"`lda`": LDA(), "`tfidf`": TfIdf()}.items():
        features = encoder.fit(texts[train]).transform(texts[train])
        classifier = LogisticClassifier().fit(features, labels[train])
        smns = (classifier.transform(encoder.transform(q)) for q in (*queries, texts[asked]))
        rows.append([name, *(f"{labels[asked, smn.argmax(axis=1)].mean():.2f}" for smn in smns)])
    header = ["`text_encoder`", "One word", "Two", "Three", "The whole text"]
    publish("results.md", "short queries", header, rows)


if __name__ == "__main__":
    main()

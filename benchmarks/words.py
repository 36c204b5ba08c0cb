"""`python -m benchmarks.words DATA [TABLE...]`: search by typed words, beside the plain model."""

import argparse
import codecs
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np

from benchmarks.harness import ROOT, publish
from benchmarks.pictures import Pictures, pretrained
from semalign import Searcher
from semalign.core.arrays import Array
from semalign.core.features import Features
from semalign.core.ranking import average_precision
from semalign.index.index import Index
from semalign.search.records import Query
from semalign.search.scoring import Outcome, Trial
from semalign.search.wishes import wish_of
from semalign.search.words import Matcher
from semalign.sources.items import Item

SEEDS, GALLERY, EVERY, LEVELS = range(3), 300, 10**6, (0.3, 0.5, 0.7)
FIGURES = ["mAP", "F1", *(f"Right near {level}" for level in LEVELS)]
ABSENT = (
    "camel", "dolphin", "shark", "butterfly", "koala", "flamingo", "rhinoceros", "hedgehog",
    "telescope", "trumpet", "surfboard", "typewriter", "chainsaw", "hot air balloon", "glacier",
    "rainbow", "lobster", "strawberry", "broccoli", "polar bear",
)  # fmt: skip
Rows = Iterator[list[str]]


@cache
def one_word(pascal: Pictures, captioned: int, seed: int) -> tuple[Outcome, Outcome]:
    """The real queries, and the absent things."""
    gallery, rest = np.split(pascal.order(seed), [GALLERY])
    index = pascal.showing({row: pascal.items[row].captions for row in rest[:captioned]})
    trial = pascal.trial(gallery, (EVERY, 0))
    return trial.run(index), absent_trial(ABSENT, trial.gallery).run(index)


def absent_trial(things: Sequence[str], gallery: Array) -> Trial:
    return Trial(list(things), gallery, np.zeros((len(things), len(gallery)), bool))


def one_word_rows(pascal: Pictures) -> Rows:
    yield [
        "Captioned",
        "mAP",
        "F1",
        *(f"Right near {p}" for p in LEVELS),
        "Absent: nothing",
        "Real: nothing",
    ]
    plain = [one_word(pascal, 0, seed)[0] for seed in SEEDS]
    yield ["Plain model", _map(plain, "zero_shot"), _best_fixed_f1(plain), *[""] * 5]
    for captioned in (0, 5, 20, 100, 700):
        real, absent = zip(*(one_word(pascal, captioned, seed) for seed in SEEDS), strict=True)
        refused = np.mean([(each.matches == 0).sum() for each in absent])
        lost = np.mean([(each.matches == 0).mean() for each in real])
        yield [str(captioned), *_figures(real), f"{refused:.1f} of {len(ABSENT)}", f"{lost:.1%}"]


def two_word_rows(pascal: Pictures) -> Rows:
    yield ["Showing a caption", *FIGURES]
    trial = pascal.trial(pascal.order(0), (0, EVERY))
    for captioned in (0, 100, 500):
        outcomes = []
        for seed in SEEDS[: len(SEEDS) if captioned else 1]:
            rng, rows = np.random.default_rng(seed), pascal.order(seed)[:captioned]
            shown = {row: [str(rng.choice(pascal.items[row].captions))] for row in rows}
            outcomes.append(trial.run(pascal.showing(shown)))
        yield from _rows(captioned, outcomes)


def loser_rows(pascal: Pictures) -> Rows:
    yield ["Query", "Plain model", "`match`"]
    found: dict[str, list[Array]] = {}
    for outcome in (one_word(pascal, 700, seed)[0] for seed in SEEDS):
        both = [outcome.hits(method).average_precision() for method in ("zero_shot", "match")]
        for query, pair in zip(outcome.queries, np.transpose(both), strict=True):
            found.setdefault(query, []).append(pair)
    means = {query: np.mean(pairs, axis=0) for query, pairs in found.items()}
    losers = sorted((q for q in means if np.diff(means[q]) < 0), key=lambda q: np.diff(means[q])[0])
    yield from ([query, *(f"{ap:.2f}" for ap in means[query])] for query in losers[:8])
    overall = np.mean([means[query] for query in losers], axis=0)
    yield [f"All {len(losers)} of {len(means)} that lose", *(f"{ap:.2f}" for ap in overall)]


def after_marks(
    pictures: Pictures, trial: Trial, count: int, seed: int, slips: float = 0
) -> list[float]:
    """Each query's AP on half of the pictures, when its first results in the rest are marked.

    The share `slips` of the marks is wrong.
    """
    items = [Item(f"#{row}") for row in trial.gallery]
    texts = Features.blank(np.zeros(len(items), bool))
    index = Index.of(items, pictures.image, texts, pretrained())
    matcher, (pool, others) = Matcher(index), np.array_split(pictures.order(seed), 2)

    def ranked(query: Query, among: Array) -> Array:
        wish, _ = wish_of(index, query)
        return matcher.rank(replace(wish, allowed=np.isin(trial.gallery, among)), EVERY).rows

    found, random = [], np.random.default_rng(seed)
    for text, relevant in zip(trial.queries, trial.relevant, strict=True):
        if relevant[others].sum() >= 3:
            first = ranked(Query(text), pool)[:count]
            liked = relevant[first] ^ (random.random(count) < slips)
            like, unlike = ([f"#{row}" for row in first[side]] for side in (liked, ~liked))
            rows = ranked(Query(text, like=like, unlike=unlike), others)
            found.append(average_precision([-np.arange(len(rows))], [relevant[rows]]).item())
    return found


def mark_rows(pascal: Pictures) -> Rows:
    yield ["Marks", "mAP on other pictures", "Gain"]
    trial = pascal.trial(pascal.order(0), (EVERY, 0))
    means = {
        count: np.mean([ap for seed in SEEDS for ap in after_marks(pascal, trial, count, seed)])
        for count in (0, 10, 20)
    }
    yield from ([str(n), f"{mean:.3f}", f"{mean - means[0]:.3f}"] for n, mean in means.items())


def grocery_rows(groceries: Pictures) -> Rows:
    yield ["Labels a class", *FIGURES]
    trial = groceries.class_trial(np.flatnonzero(groceries.is_test))
    for count in (0, 1, 5, 10):
        indexes = (groceries.showing({}, groceries.examples(count, seed)) for seed in SEEDS)
        yield from _rows(count, list(map(trial.run, indexes)))


def object_rows(objects: Pictures) -> Rows:
    yield ["Labelled", *FIGURES]
    for count in (0, 5, 20, 100, 700):
        splits = (np.split(objects.order(seed), [GALLERY]) for seed in SEEDS)
        shown = [(gallery, objects.showing({}, set(rest[:count]))) for gallery, rest in splits]
        yield from _rows(count, [objects.class_trial(rows).run(index) for rows, index in shown])


def cipher_rows(pascal: Pictures) -> Rows:
    """The captions and the queries in ROT13, as a language that the encoder does not know."""
    yield ["Captioned", *FIGURES]
    queries = set(pascal.trial(pascal.order(0), (50, 0)).queries)
    for count in (0, 100, 700):
        outcomes = []
        for gallery, rest in (np.split(pascal.order(seed), [GALLERY]) for seed in SEEDS):
            trial = pascal.trial(gallery, (EVERY, 0))
            kept = [query in queries for query in trial.queries]
            asked = [rot13(query) for query in trial.queries if query in queries]
            shown = {row: list(map(rot13, pascal.items[row].captions)) for row in rest[:count]}
            outcomes.append(
                Trial(asked, trial.gallery, trial.relevant[kept]).run(pascal.showing(shown))
            )
        yield from _rows(count, outcomes)


def emoji_rows(searcher: Searcher) -> Rows:
    """The id of an emoji is its code points."""
    listed = json.loads((files("em") / "emojis.json").read_bytes())
    names = {
        "-".join(f"{ord(point):04X}" for point in emoji if point != "\ufe0f"): name.replace(
            "_", " "
        )
        for emoji, (name, *_) in listed.items()
    }
    ids = [name for (name,) in searcher.index.catalogue.field("id")]
    yield ["Method", f"First, of {len(ids):,}"]
    for method in ("posterior", "match"):
        found = (searcher.search(names[one], method=method, k=1) for one in ids)
        firsts = [first[0].id if first else None for first in found]
        yield [f"`{method}`", f"{np.mean(np.array(firsts) == np.array(ids)):.1%}"]


def rot13(text: str) -> str:
    return codecs.encode(text, "rot13")


def _rows(count: int, outcomes: Sequence[Outcome]) -> Rows:
    if not count:
        yield ["Plain model", _map(outcomes, "zero_shot"), _best_fixed_f1(outcomes), "", "", ""]
    yield [str(count), *_figures(outcomes)]


def _map(outcomes: Sequence[Outcome], method: str) -> str:
    return f"{np.mean([each.hits(method).average_precision().mean() for each in outcomes]):.3f}"


def _figures(outcomes: Sequence[Outcome]) -> list[str]:
    chances = np.concatenate([each.scores["match"].ravel() for each in outcomes])
    relevant = np.concatenate([each.relevant.ravel() for each in outcomes])
    near = (relevant[abs(chances - level) < 0.05] for level in LEVELS)
    right = [f"{found.mean():.2f}" if len(found) >= 20 else "" for found in near]
    return [_map(outcomes, "match"), f"{np.mean([o.f1().mean() for o in outcomes]):.3f}", *right]


def _best_fixed_f1(outcomes: Sequence[Outcome]) -> str:
    """The plain model's, at the one cosine that is best on these very queries."""

    def f1(outcome: Outcome, least: float) -> float:
        taken, relevant = outcome.scores["zero_shot"] >= least, outcome.relevant
        return np.mean(2 * (taken & relevant).sum(1) / (taken.sum(1) + relevant.sum(1)))

    means = (np.mean([f1(each, least) for each in outcomes]) for least in np.arange(0, 0.2, 0.002))
    return f"{max(means):.3f}"


TABLES = {
    "one word": ("pascal-sentences", one_word_rows),
    "losers": ("pascal-sentences", loser_rows),
    "two words": ("pascal-sentences", two_word_rows),
    "marks": ("pascal-sentences", mark_rows),
    "groceries": ("groceries", grocery_rows),
    "objects": ("pascal-multilabel.csv", object_rows),
    "cipher": ("pascal-sentences", cipher_rows),
    "emoji": (None, emoji_rows),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the benchmark data")
    parser.add_argument("tables", nargs="*", help=f"default: {', '.join(TABLES)}")
    parser.add_argument("--emoji", default=ROOT / "data/index", help="the default project's index")
    options = parser.parse_args()
    read = cache(lambda name: Pictures.read(options.data / name))
    for name in options.tables or TABLES:
        source, make = TABLES[name]
        header, *rows = make(read(source) if source else Searcher(options.emoji))
        publish("words.md", name, header, rows)


if __name__ == "__main__":
    main()

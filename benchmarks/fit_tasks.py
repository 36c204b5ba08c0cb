"""The queries and collections that the relevance model is fitted on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from benchmarks.pictures import LACKS, SHOWS, UNCLEAR, PictureSet, read_table
from semalign.core.arrays import Array
from semalign.index.terms import terms, words
from semalign.relevance.pictures import Pictures
from semalign.search.scoring import caption_queries

UNSAID = 0.3
"""The weight of a "no" that only rests on the silence of a picture's captions."""
COMMONEST = 60
"""A query that more pictures show counts as if this many did, or "person" would decide it all."""
KINDS_OF_PRODUCT = ("milk", "juice", "yoghurt", "bell pepper", "tomato", "potato", "orange juice")
BROAD_WORDS = {
    "person": "person",
    "people": "person",
    "someone": "person",
    "a human": "person",
    "animal": "bear bird cat cow dog elephant giraffe horse sheep zebra",
    "vehicle": "aeroplane airplane bicycle boat bus car motorbike motorcycle train truck",
    "furniture": "bed bench chair couch dining_table sofa",
}
"""Each with the kinds of object that it covers, in either set's spelling."""
TRANSLATIONS = {
    "aeroplane": ("Flugzeug", "un avion", "飞机", "самолёт"),
    "bird": ("ein Vogel", "pájaro", "鳥", "птица"),
    "boat": ("Boot", "barco", "船", "bateau"),
    "car": ("Auto", "voiture", "汽车", "машина"),
    "chair": ("Stuhl", "silla", "椅子", "sedia"),
    "cow": ("eine Kuh", "vaca", "奶牛", "корова"),
    "motorbike": ("Motorrad", "una moto", "オートバイ", "мотоцикл"),
    "sheep": ("Schafe", "oveja", "羊", "mouton"),
    "sofa": ("canapé", "divano", "沙发", "диван"),
    "train": ("ein Zug", "tren", "火车", "поезд"),
}

random = np.random.default_rng(0)


@dataclass(frozen=True, eq=False)
class Task:
    """Queries on some fitting pictures, each with its truth, and their share of the likelihood."""

    source: PictureSet
    pictures: Pictures
    queries: dict[str, Array]
    weight: float
    no_weight: float = 1
    can_take_out: bool = True

    def weights(self, truth: Array) -> Array:
        """Of each picture, in one query's likelihood."""
        cap = min(1, COMMONEST / max(np.sum(truth == SHOWS), 1))
        return cap * np.select([truth == SHOWS, truth == LACKS], [1, self.no_weight])

    @cached_property
    def caption_terms(self) -> list[set[str]]:
        """Of each picture."""
        return [set(terms(" ".join(captions))) for captions in self.source.captions]

    def share_held(self, text: str) -> Array:
        """The share of a text's words that each picture's captions hold."""
        held = [[not found.isdisjoint(w) for w in words(text)] for found in self.caption_terms]
        return np.mean(held, axis=1)


def caption_words(task: Task, weight: float) -> Task:
    """Common words of the captions, and pairs of them."""
    queries = caption_queries(task.source.captions, np.arange(len(task.pictures)), (100, 40))
    truths = {text: np.where(held, SHOWS, LACKS) for text, held in queries.items()}
    return Task(task.source, task.pictures, truths, weight, UNSAID, can_take_out=False)


def sentences(task: Task, weight: float) -> Task:
    """Whole captions. A picture whose own captions hold half of the words is unclear."""
    queries = {}
    for row in np.random.default_rng(0).permutation(len(task.pictures))[:70]:
        captions = task.source.captions[row]
        text = (min(captions, key=len) if row % 2 else captions[0]).lower().strip(" .")
        share = task.share_held(text)
        queries[text] = np.select([share == 1, share >= 0.5], [SHOWS, UNCLEAR], LACKS)
    return Task(task.source, task.pictures, queries, weight, UNSAID)


def scenes(task: Task, collection: str, weight: float) -> Task:
    """Scenes, actions, colours and phrases, for which no public set has complete truth.

    scenes.csv is model-labelled. For each query a vision-language model looked at the 48 fitting
    pictures that ranked highest, and all others count as lacking it.
    """
    names = np.array([Path(path).stem for path in task.source.paths])
    queries = {}
    for line in read_table(Path(__file__).with_name("scenes.csv")):
        if line["collection"] == collection:
            masks = [np.isin(names, line[column].split()) for column in ("shows", "unclear")]
            queries[line["query"]] = np.select(masks, [SHOWS, UNCLEAR], LACKS)
    return Task(task.source, task.pictures, queries, weight)


def broad(task: Task, weight: float) -> Task:
    """Words for what many pictures show. The encoder fits such a word weakly to each of them."""
    queries = {}
    for text, covered in BROAD_WORDS.items():
        names = [name for name in task.queries if name.replace(" ", "_") in covered.split()]
        truths = np.array([task.queries[name] for name in names])
        masks = [(truths == answer).any(axis=0) for answer in (SHOWS, UNCLEAR)]
        queries[text] = np.select(masks, [SHOWS, UNCLEAR], LACKS)
    return Task(task.source, task.pictures, queries, weight)


def kinds(task: Task, weight: float) -> Task:
    """Words that many like products share, such as "milk"."""
    classes = task.source.classes
    queries = {
        kind: np.where(np.char.endswith(classes, kind), SHOWS, LACKS) for kind in KINDS_OF_PRODUCT
    }
    return Task(task.source, task.pictures, queries, weight, can_take_out=False)


def translated(task: Task, weight: float) -> Task:
    """Some of the objects, in other languages."""
    queries = {text: task.queries[name] for name, texts in TRANSLATIONS.items() for text in texts}
    return Task(task.source, task.pictures, queries, weight)


def nonsense() -> list[str]:
    """Random letters, and random syllables."""
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
    letters = ["".join(random.choice(list(ascii_lowercase), n)) for n in random.integers(4, 10, 30)]
    return letters + ["".join(random.choice(syllables, n)) for n in random.integers(3, 5, 20)]


def collections(task: Task, truth: Array) -> Iterator[tuple[Array, float]]:
    """The rows of several collections to put a query to, each with a weight.

    They are drawn from all the pictures and from parts of them, so that the best few differ.
    """
    for share in (1, 0.7, 0.5):
        rows = random.permutation(len(truth))[: round(share * len(truth))]
        yield from _collections_among(task, truth, rows)


def _collections_among(task: Task, truth: Array, rows: Array) -> Iterator[tuple[Array, float]]:
    showing = rows[truth[rows] == SHOWS]
    lacking = rows[truth[rows] == LACKS]
    sizes = [random.integers(4, 30), random.integers(30, 200)]
    if len(showing):
        yield rows, 1
        for size in sizes:
            count = int(np.exp(random.uniform(0, np.log(size / 2))))
            yield np.concatenate([showing[:count], lacking[: size - count]]), 0.4
    if len(showing) >= 8:
        yield showing[: random.integers(1, 40)], 0.2
    if task.can_take_out and len(lacking):
        yield lacking, 1
        for size in sizes:
            yield lacking[:size], 1  # The fewer the pictures, the more often a thing is absent.
        another = task.queries[random.choice(list(task.queries))]
        all_of_another = lacking[another[lacking] == SHOWS]
        if len(all_of_another):
            yield all_of_another[: random.integers(1, 40)], 0.7

"""`python -m benchmarks.relevance DATA [PART…]`: the figures of docs/words.md and docs/labels.md.

Every figure comes from `Searcher`, the command `label` or the page's review queue, on copies of
the pictures under names that give nothing away. Only the tries and the review queue are scored on
pictures that the model's numbers were fitted on.
"""

import argparse
import csv
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks.harness import ROOT, publish
from benchmarks.pictures import LACKS, SHOWS, UNCLEAR, PictureSet, coco, groceries, pascal
from semalign import Searcher, cli
from semalign.core.arrays import Array
from semalign.core.ranking import Hits
from semalign.index.update import update_index
from semalign.index.vocabulary import vocabulary_vectors, word_vectors
from semalign.search.match import SHORTLIST_FACTOR
from semalign.search.review import Review
from semalign.search.scoring import caption_queries

SEEDS = range(2)
NAMES = ("Mango", "Kiwi", "Otto", "Socks", "Zelda")
INVENTED = (
    {"Railway": "train", "Pets": "cat", "Flying": "aeroplane"},
    {"Sailing": "boat", "Stable": "horse", "Commute": "bus"},
    {"Walkies": "dog", "Wool": "sheep", "Garage": "motorbike"},
)
ABSENT = (
    "zebra", "submarine", "asdfgh", "giraffe", "helicopter", "walrus", "harp", "telescope",
    "canyon", "tornado", "lobster", "chess board", "jukebox", "panda", "waffle", "igloo",
    "lkjhgf", "wubbleflop", "zzzxq", "mnbvc",
)  # fmt: skip
TRANSLATIONS = {
    "dog": ("Hund", "狗", "собака", "कुत्ता"),
    "cat": ("Katze", "猫", "кошка", "बिल्ली"),
    "horse": ("Pferd", "马", "лошадь", "घोड़ा"),
    "bicycle": ("Fahrrad", "自行车", "велосипед", "साइकिल"),
    "bottle": ("Flasche", "瓶子", "бутылка", "बोतल"),
}


class Library:
    """A folder with copies of some pictures. Each has its row as its id."""

    def __init__(self, pictures: PictureSet, folder: Path) -> None:
        self.pictures = pictures
        self.folder = folder
        self.manifest = folder / "source/manifest.csv"

    def write(self, rows: Iterable[int] | None = None, **columns: Mapping[int, str]) -> Path:
        """List some pictures, with cells by column and row. `folder` gives a file's folder."""
        folders = columns.pop("folder", {})
        lines = [["id", "image", *columns]]
        for row in range(len(self.pictures)) if rows is None else rows:
            name = f"{folders.get(row, 'p')}/{row}.jpg"
            copy = self.manifest.parent / name
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(self.pictures.paths[row], copy)
            lines.append([row, name, *(cells.get(row, "") for cells in columns.values())])
        with self.manifest.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(lines)
        return self.manifest

    def searcher(self, rows: Iterable[int] | None = None, **columns: Mapping[int, str]) -> Searcher:
        """The same, indexed."""
        update_index(self.write(rows, **columns), self.folder / "index", read_text=False)
        return Searcher(self.folder / "index")

    def examples(self, name: str, count: int, seed: int) -> list[int]:
        """Some fitting pictures of a class."""
        rows = np.flatnonzero((self.pictures.classes == name) & self.pictures.is_for_fitting)
        return np.random.default_rng(seed).permutation(rows)[:count].tolist()


class Found(NamedTuple):
    """For each picture that counts in one search: its probability, and two masks."""

    probabilities: Array
    is_match: Array
    is_right: Array

    def average_precision(self) -> float:
        """Of the ranking."""
        return Hits(self.probabilities[None], self.is_right[None]).average_precision()[0]

    def f1(self) -> float:
        """Of the matches."""
        return (
            2 * np.sum(self.is_match & self.is_right) / (self.is_match.sum() + self.is_right.sum())
        )


def searched(searcher: Searcher, text: str, truth: Array) -> Found:
    """Search, and leave out the pictures whose truth is unclear."""
    probabilities = np.zeros(len(truth))
    for result in searcher.search(text, k=len(truth)):
        probabilities[int(result.id)] = result.score
    is_match = np.isin(np.arange(len(truth)), matches(searcher, text))
    counts = truth != UNCLEAR
    return Found(probabilities[counts], is_match[counts], truth[counts] == SHOWS)


def matches(searcher: Searcher, text: str, **options: object) -> list[int]:
    """The rows of the likely matches."""
    return [int(result.id) for result in searcher.search(text, matches=True, **options)]


def plain_model(searcher: Searcher, queries: Mapping[str, Array]) -> list[Found]:
    """Rank by the whole picture's cosine, and stop at the cosine that is best on these queries."""
    index = searcher.index
    words = word_vectors(index.encoders.text, list(queries))
    cosines = words @ index.images.features(np.arange(len(index))).values.T
    pairs = [
        (c[t != UNCLEAR], t[t != UNCLEAR]) for c, t in zip(cosines, queries.values(), strict=True)
    ]
    choices = [
        [Found(scores, scores > least, truth == SHOWS) for scores, truth in pairs]
        for least in np.arange(0.03, 0.16, 0.002)
    ]
    return max(choices, key=lambda found: np.mean([one.f1() for one in found]))


def means(found: Sequence[Found]) -> list[str]:
    """mAP and F1."""
    return [
        f"{np.mean(list(map(measure, found))):.3f}"
        for measure in (Found.average_precision, Found.f1)
    ]


def pooled(found: Sequence[Found]) -> Found:
    """Several searches as one."""
    return Found(*map(np.concatenate, zip(*found, strict=True)))


def objects(data: Path, folder: Path) -> None:
    """Each kind of object is a query, on test pictures with no caption or label."""
    rows = []
    curves = {}
    for title, whole in (("COCO", coco), ("Pascal", pascal), ("Groceries", groceries)):
        pictures = whole(data).only(~whole(data).is_for_fitting)
        queries = {name: truth for name, truth in pictures.truth.items() if SHOWS in truth}
        if title == "COCO":
            del queries["person"]  # Nearly every picture shows one.
        library = Library(pictures, folder / title)
        searcher = library.searcher()
        plain = plain_model(searcher, queries)
        found = [searched(searcher, name, truth) for name, truth in queries.items()]
        curves[title] = together = pooled(found)
        is_empty = [
            not matches(library.searcher(np.flatnonzero(truth == LACKS).tolist()), name)
            for name, truth in queries.items()
        ]
        shares = [
            together.is_right[together.probabilities > 0.8].mean(),
            np.mean(together.probabilities[together.is_right] > 0.5),
            np.mean(is_empty),
        ]
        rows.append([title, *means(plain), *means(found), *(f"{share:.2f}" for share in shares)])
    header = ["Objects", "Plain mAP", "Plain F1", "mAP", "F1", "Right above 0.8"]
    publish("words.md", "objects", [*header, "Right ones above 0.5", "Taken out: nothing"], rows)
    plot_reliability(curves)


def plot_reliability(curves: Mapping[str, Found]) -> None:
    """Draw the share that is right against the stated probability."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.2, 3.8), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.75", linestyle="--")
    for title, found in curves.items():
        bins = np.digitize(found.probabilities, [0.1, 0.25, 0.4, 0.55, 0.7, 0.85])
        masks = [bins == number for number in range(7) if np.sum(bins == number) >= 20]
        stated = [found.probabilities[mask].mean() for mask in masks]
        axes.plot(stated, [found.is_right[mask].mean() for mask in masks], "o-", label=title)
    axes.set(xlabel="Stated probability", ylabel="Share that is right", xlim=(0, 1), ylim=(0, 1.02))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(ROOT / "docs/images/reliability.png", dpi=130)


def learning(data: Path, folder: Path) -> None:
    """Words of captions, and names, on Pascal's test pictures."""
    pictures = pascal(data)
    library = Library(pictures, folder)
    test = np.flatnonzero(~pictures.is_for_fitting)
    queries = {}
    for word, relevant in caption_queries(pictures.captions, test, (1000, 0)).items():
        queries[word] = np.full(len(pictures), UNCLEAR)
        queries[word][test] = relevant
    rows = [["Plain model", *means(plain_model(library.searcher(), queries))]]
    fitting = np.random.default_rng(0).permutation(np.flatnonzero(pictures.is_for_fitting))
    for count in (0, 20, 700):
        captions = {row: " ".join(pictures.captions[row]) for row in fitting[:count].tolist()}
        searcher = library.searcher(text=captions)
        found = [searched(searcher, word, truth) for word, truth in queries.items()]
        rows.append([f"Caption words, {count} captioned", *means(found)])

    found = []
    for seed in SEEDS:
        classes = np.random.default_rng(seed).permutation(list(pictures.truth))
        for chosen in classes.reshape(-1, len(NAMES)):
            named = dict(zip(NAMES, chosen, strict=True))
            captions = {
                row: n for n, kind in named.items() for row in library.examples(kind, 3, seed)
            }
            searcher = library.searcher(text=captions)
            for name, kind in named.items():
                # A picture that is filed under another class, and also shows this one, is unclear.
                others = np.where(pictures.truth[kind] == SHOWS, UNCLEAR, LACKS)
                truth = np.where(pictures.classes == kind, SHOWS, others)
                found.append(
                    searched(searcher, name, np.where(pictures.is_for_fitting, UNCLEAR, truth))
                )
    together = pooled(found)
    wrong = np.sum(~together.is_right & (together.probabilities > 0.8)) / len(found)
    print(f"Wrong above 0.8, a name: {wrong:.2f}")
    print(f"The median right one: {np.median(together.probabilities[together.is_right]):.2f}")
    publish("words.md", "learning", ["Pascal", "mAP", "F1"], [*rows, ["Names", *means(found)]])


def labels(data: Path, folder: Path) -> None:
    """The share of test pictures whose suggested labels are all right."""
    rows = []
    for title, pictures in (("Groceries", groceries(data)), ("Pascal", pascal(data))):
        library = Library(pictures, folder / title)
        test = np.flatnonzero(~pictures.is_for_fitting)
        cells = []
        for count in (0, 1, 5):
            right = []
            for seed in SEEDS if count else [0]:
                given = {row: n for n in pictures.truth for row in library.examples(n, count, seed)}
                sheet = folder / f"{title}-{count}-{seed}.csv"
                source = str(library.write(label=given))
                classes = ",".join(pictures.truth)
                cli.main(["label", source, "--no-ocr", "--classes", classes, "--out", str(sheet)])
                with sheet.open(encoding="utf-8-sig") as file:
                    found = [line["model_suggestion"].split("|") for line in csv.DictReader(file)]
                right += [
                    all(name in pictures.truth and pictures.truth[name][row] for name in found[row])
                    for row in test
                ]
            cells.append(f"{np.mean(right):.3f}")
        rows.append([title, *cells])
    publish("labels.md", "accuracy", ["Labels a class", "0", "1", "5"], rows)


def review(data: Path, folder: Path) -> None:
    """The first 60 questions on three invented labels of four pictures each, none answered."""
    library = Library(pascal(data), folder)
    rows = []
    for seed, invented in enumerate(INVENTED):
        given = {row: n for n, kind in invented.items() for row in library.examples(kind, 4, seed)}
        questions = Review().queue(library.searcher(label=given).index, 60).questions
        right = sum(library.pictures.truth[invented[one.label]][one.row] for one in questions)
        rows.append([", ".join(invented), f"{right} of {len(questions)}"])
    publish("labels.md", "review", ["Invented labels", "Right"], rows)


def tries(data: Path, folder: Path) -> None:
    """What a new user might try on all of Pascal, with no captions."""
    pictures = pascal(data)
    library = Library(pictures, folder)
    trip = dict.fromkeys(range(0, len(pictures), 25), "2019 Bus trip to Leeds")
    horses = dict.fromkeys(np.flatnonzero(pictures.classes == "horse").tolist(), "h")
    searcher = library.searcher(folder=horses | trip)
    dogs = searched(searcher, "dog", np.where(pictures.classes == "dog", SHOWS, UNCLEAR))
    print(f"The median dog: {np.median(dogs.probabilities):.2f}")
    print("Absent, yet found:", [text for text in ABSENT if matches(searcher, text)], len(ABSENT))
    print("Giraffes among the horses:", len(matches(searcher, "giraffe", where={"folder": "h"})))
    buses = [pictures.truth["bus"][int(one.id)] for one in searcher.search("bus", k=20)]
    print("Buses in the first 20:", sum(buses))
    people = searched(searcher, "person", pictures.truth["person"])
    print(
        f"People that match: {np.sum(people.is_match & people.is_right)} of {people.is_right.sum()}"
    )
    for language, title in enumerate(("German", "Chinese", "Russian", "Hindi")):
        found = [
            searched(searcher, t[language], pictures.truth[n]) for n, t in TRANSLATIONS.items()
        ]
        print(f"mAP and F1 in {title}:", *means(found))

    searcher = library.searcher(text=dict.fromkeys(library.examples("cat", 3, 0), "Mango"))
    found = searched(searcher, "Mango", pictures.truth["cat"])
    print(
        f"Mango: {np.sum(found.is_match & found.is_right)} cats in {found.is_match.sum()} matches"
    )


def shortlist(data: Path, folder: Path) -> None:
    """What is lost when only the best whole vectors are scored, as in a large collection."""
    is_test = ~coco(data).is_for_fitting
    searcher = Library(coco(data).only(is_test), folder).searcher()
    encoder = searcher.index.encoders.text
    vectors = searcher.index.images.features(np.arange(is_test.sum())).values
    rows = []
    for title, most_share in (("All objects", 1), ("Under 5% of the picture", 0.05)):
        figures = []
        for name, truth in coco(data, most_share).only(is_test).truth.items():
            if SHOWS not in truth or name == "person":
                continue
            exact = searched(searcher, name, np.zeros(len(truth))).probabilities
            whole = vectors @ (
                word_vectors(encoder, [name])[0] - vocabulary_vectors(encoder).mean(0)
            )
            k = 2 * np.count_nonzero(truth)
            is_listed = whole >= np.sort(whole)[-SHORTLIST_FACTOR * k :][0]
            leads = [
                scores[truth == SHOWS] > scores[truth == LACKS].max() for scores in (exact, whole)
            ]
            precisions = [_precision(scores, truth, k) for scores in (exact, exact * is_listed)]
            figures.append([*precisions, leads[0].mean(), np.mean(leads[0] & leads[1])])
        exact_map, listed_map, first, both = np.mean(figures, axis=0)
        rows.append([title, f"{exact_map:.3f}", f"{listed_map:.3f}", f"{first:.2f}; {both:.2f}"])
    publish("words.md", "shortlist", ["", "Exact mAP", "With the shortlist", "Ahead of all"], rows)


def _precision(scores: Array, truth: Array, k: int) -> float:
    """The average precision of the first `k`."""
    first = truth[np.argsort(-scores)[:k]]
    hits = first[first != UNCLEAR] == SHOWS
    return np.sum(hits * np.cumsum(hits) / np.arange(1, len(hits) + 1)) / np.sum(truth == SHOWS)


def main() -> None:
    """Run the parts that are named, or all."""
    parts = {part.__name__: part for part in (objects, learning, labels, review, tries, shortlist)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    options = parser.parse_args()
    for name in options.parts or parts:
        with TemporaryDirectory() as folder:
            parts[name](options.data.resolve(), Path(folder))


if __name__ == "__main__":
    main()

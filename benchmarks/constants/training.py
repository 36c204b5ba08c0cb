"""The pictures that constants are chosen on."""

import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.pictures import Pictures
from benchmarks.words import GALLERY, SEEDS
from semalign.lab.datasets.emoji import build_emoji_corpus
from semalign.sources.items import Item

SMALLEST_CLASS = 10


@dataclass(frozen=True)
class Training:
    """Four collections.

    Attributes:
        pascal: Those in no gallery of one-word queries. They are for the starting calibration.
        groceries: Those of the training split.
        emoji: The default corpus, with keywords and broad classes.
        stamps: Tux Paint's cut-out photographs and drawings, in everyday classes.
    """

    pascal: Pictures
    groceries: Pictures
    emoji: Pictures
    stamps: Pictures

    @classmethod
    def read(cls, data: Path, stamps: Path) -> "Training":
        pascal, groceries = (Pictures.read(data / n) for n in ("pascal-sentences", "groceries"))
        searched = [pascal.order(seed)[:GALLERY] for seed in SEEDS]
        with tempfile.TemporaryDirectory() as folder:
            build_emoji_corpus(Path(folder))
            emoji = Pictures.read(Path(folder))
        return cls(
            pascal.only(np.setdiff1d(pascal.order(0), searched)),
            groceries.only(np.flatnonzero(~groceries.is_test)),
            emoji,
            _stamps(stamps),
        )

    @property
    def labelled(self) -> list[Pictures]:
        """All but Pascal."""
        return [self.groceries, self.stamps, self.emoji]


def _stamps(folder: Path) -> Pictures:
    """The class of `animals/birds/cartoon/owl.png` is "birds". Letters and signs are left out."""
    paths = [path for path in sorted(folder.glob("*/*/**/*.png")) if "symbols" not in path.parts]
    if not paths:
        raise SystemExit(f"{folder} has no stamps: install tuxpaint-stamps-default, or see --help")
    items = [Item("", path=str(p), labels=(p.relative_to(folder).parts[1],)) for p in paths]
    sizes = Counter(item.labels for item in items)
    return Pictures.of([item for item in items if sizes[item.labels] >= SMALLEST_CLASS])

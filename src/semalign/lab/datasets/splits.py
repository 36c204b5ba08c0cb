"""The split of a dataset into training items, queries and a gallery."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from semalign.core.arrays import Array, sample_rows
from semalign.core.errors import InputError
from semalign.core.estimator import Seed, Settings
from semalign.core.labels import draw

EvaluateOn = Literal["test", "validation", "none"]
TestFraction = Annotated[float, Field(gt=0, lt=1)]


class Split(NamedTuple):
    """Row numbers. Queries and gallery hold only items that can be scored."""

    train: Array
    queries: Array
    gallery: Array


class Splitter(Settings):
    """Follows the source's own split, and draws a stratified one where it names no test items.

    Args:
        evaluate_on: "validation" puts the test items aside and scores validation items. "none"
            trains on everything and scores nothing.
        gallery: What the queries search: each other ("test"), or that part of the source.
        redraw: Pool the source's training and test items, and draw as many test items by `seed`.
        validation: "drawn" lets the source's validation items train, and holds out
            `test_fraction` of the training items when asked. "given" validates on them.
        unseen_classes: The names, or the number, of classes that are scored and never train.
    """

    seed: Seed = 0
    test_fraction: TestFraction = 0.3
    evaluate_on: EvaluateOn = "test"
    gallery: Literal["test", "train", "database"] = "test"
    redraw: bool = False
    validation: Literal["drawn", "given"] = "drawn"
    unseen_classes: Annotated[int, Field(ge=0)] | tuple[str | int, ...] = ()

    def split(
        self,
        labels: Array,
        groups: Array,
        given: Array,
        classes: Sequence[str] = (),
        paired: Array | None = None,
    ) -> Split:
        """Split the items, keeping each group of copies on one side of a drawn split.

        Args:
            labels: (n, L) indicators of the `classes`.
            groups: (n,) equal for copies of one picture.
            given: Each item's split in the source: train, validation, test, database or "".
            paired: The mask of captioned pictures, which are scored where there are no classes.
        """
        kind = "labelled item" if labels.shape[1] else "captioned picture"
        if not labels.shape[1]:
            labels = (np.zeros(len(labels), bool) if paired is None else paired)[:, None]
        if self.evaluate_on == "none" or not labels.any():
            return Split(np.arange(len(labels)), np.arange(0), np.arange(0))
        train, test = self._sides(labels, groups, given)
        gallery = {"test": test, "train": train, "database": given == "database"}[self.gallery]
        labelled = labels.any(axis=1)
        scored = labelled
        unseen = self.unseen(classes)
        if unseen:
            scored = labels[:, np.isin(classes, unseen)].any(axis=1)
            train = train & ~np.isin(groups, groups[scored])
        queries = test & scored
        gallery = gallery & scored
        parts = [("train", train & labelled), (self.evaluate_on, queries), (self.gallery, gallery)]
        for name, part in parts:
            if not part.any():
                raise InputError(f"the {name} split has no {kind}")
        return Split(np.flatnonzero(train), np.flatnonzero(queries), np.flatnonzero(gallery))

    def validating(self, given: Array) -> Array:
        """The mask of the source's validation items, if they are used as given."""
        if self.validation == "given" and not (given == "validation").any():
            raise InputError("split.validation is given, but the source names no validation items")
        return (given == "validation") & (self.validation == "given")

    def follows(self, given: Array) -> bool:
        """Whether the scored items are the source's choice, and so the same under every seed."""
        if isinstance(self.unseen_classes, int) and self.unseen_classes:
            return False
        if self.evaluate_on == "validation":
            return self.validation == "given"
        return not self.redraw and bool((given == "test").any())

    def unseen(self, classes: Sequence[str]) -> list[str]:
        """The names of the classes that are held out from training."""
        wanted = self.unseen_classes
        if isinstance(wanted, int):
            names = [classes[row] for row in sample_rows(len(classes), wanted, self.seed)]
        else:
            names = sorted(set(map(str, wanted)))
        unknown = [name for name in names if name not in classes]
        if unknown:
            raise InputError(
                f"split.unseen_classes: {unknown[0]!r} is none of {', '.join(classes[:30])}"
            )
        if wanted and not 2 <= len(names) <= len(classes) - 2:
            raise InputError(
                "split.unseen_classes should hold out at least two classes and leave two, "
                f"of the source's {len(classes)}"
            )
        return names

    def _sides(self, labels: Array, groups: Array, given: Array) -> tuple[Array, Array]:
        """The masks of the items that train and of the queries."""
        test = given == "test"
        validation = self.validating(given)
        given = np.where(given == "validation", "train", given)
        train = (given == "train") | ((given == "") & ~np.isin(groups, groups[test | validation]))
        if self.evaluate_on == "validation" and validation.any():
            return train & ~validation, validation
        if not test.any():
            train, test = self._hold_out(train, labels, groups, self.test_fraction)
        elif self.redraw:
            pool = train | test | (given == "")
            labelled = labels.any(axis=1)
            share = (test & labelled).sum() / max((pool & labelled).sum(), 1)
            train, test = self._hold_out(pool, labels, groups, share)
        if self.evaluate_on == "validation":
            return self._hold_out(train, labels, groups, self.test_fraction)
        return train, test

    def _hold_out(
        self, pool: Array, labels: Array, groups: Array, share: float
    ) -> tuple[Array, Array]:
        """The masks of the rest of the pool, and of a stratified share of its groups."""
        drawn = draw(labels & pool[:, None], groups, share, self.seed)
        held = pool & np.isin(groups, groups[drawn])
        return pool & ~held, held

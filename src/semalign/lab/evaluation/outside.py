"""The results of a method that ran elsewhere: vectors or scores keyed by id, or TREC runs."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semalign.core.arrays import Array
from semalign.core.errors import InputError
from semalign.core.features import Features
from semalign.lab.evaluation.protocol import (
    HeldOut,
    Protocol,
    SplitMismatchError,
    TaskVectors,
    side_names,
)
from semalign.lab.evaluation.scoring import Truth
from semalign.lab.evaluation.trec import read_run, runs_in
from semalign.lab.methods.scorer import Scorer
from semalign.lab.methods.tasks import CAPTION_TASKS, SCORED_TASKS, Task


def read_outside(
    path: Path, held_out: HeldOut, protocol: Protocol, truth: Truth
) -> dict[Task, TaskVectors]:
    """Read an `.npz` file, a TREC run or a folder of runs. docs/evaluation.md gives the formats."""
    rows = {task: protocol.rows(held_out, task) for task in SCORED_TASKS}
    rows = {task: sides for task, sides in rows.items() if all(map(len, sides))}
    if path.suffix.lower() in (".npz", ".npy"):
        arrays = _NpzFile(path)
        arrays.refuse_trained([held_out.ids[row] for row in held_out.queries])
        found = {task: arrays.task_vectors(task, *rows[task], held_out.ids) for task in rows}
    else:
        runs = runs_in(path)
        found = {
            task: read_run(runs[task], task, *rows[task], held_out.ids, truth)
            for task in rows
            if task in runs
        }
    if rows and not any(found.values()):
        raise InputError(
            f"{path} serves none of this run's tasks ({', '.join(rows)}). It should have image and "
            "text, scores, TASK_scores, or TASK_query and TASK_gallery; or be a run named by its "
            "task. Captions on their own need evaluate.captions"
        )
    return {task: vectors for task, vectors in found.items() if vectors}


class _NpzFile:
    """An `.npz` file, in which the side called X has its ids in `X_id`, or else in `id`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            try:
                self.arrays = {name: np.asarray(array) for name, array in np.load(file).items()}
            except Exception:  # Damage surfaces as errors of zipfile, zlib, tokenize and NumPy.
                raise InputError(
                    f"{path} is damaged, or is not an .npz file of plain arrays; "
                    "use np.savez, and save ids as np.array(ids, dtype=str)"
                ) from None

    def task_vectors(
        self, task: Task, queries: Array, gallery: Array, ids: Sequence[str]
    ) -> TaskVectors | None:
        """The task's own arrays, or else those that both directions share; None if neither."""
        names = side_names(task, queries, gallery, ids)
        own = [f"{task}_query", f"{task}_gallery"]
        if f"{task}_scores" in self.arrays:
            return TaskVectors(queries, gallery, self._scores(f"{task}_scores", own, names), None)
        if any(side in self.arrays for side in own):
            return TaskVectors(queries, gallery, *self._vectors(own, names), self._scorer(task))
        if not task.crosses:
            return None

        sides = task.split("_to_")
        matrix = "caption_scores" if task in CAPTION_TASKS else "scores"  # A row per image.
        if matrix in self.arrays and task.asks == "image":
            return TaskVectors(queries, gallery, self._scores(matrix, sides, names), None)
        if matrix in self.arrays:
            scores = self._scores(matrix, sides[::-1], names[::-1])
            return TaskVectors(queries, gallery, scores.T, None)
        if all(side in self.arrays for side in sides):
            return TaskVectors(queries, gallery, *self._vectors(sides, names))
        return None

    def refuse_trained(self, queries: list[str]) -> None:
        """Refuse a file whose `train` says that it learned from any of these queries."""
        train = self.arrays.get("train")
        if train is None:
            return
        ids = self._ids("train")
        if train.dtype != bool or train.shape != (len(ids),):
            raise self._fault(f"train should be true or false for each of {len(ids)} ids")
        seen = [name for name in queries if name in ids and train[ids[name]]]
        if seen:
            raise SplitMismatchError(
                f"{self.path} learned from {len(seen)} of this split's queries, "
                f"such as {seen[0]!r}; export the data and train again"
            )

    def _vectors(self, sides: list[str], names: list[list[str]]) -> tuple[Array, Array]:
        if not all(side in self.arrays for side in sides):
            raise self._fault(f"it should have both {' and '.join(sides)}, or neither")
        for side in sides:
            count = len(self._ids(side))
            if self.arrays[side].shape[:1] != (count,):
                raise self._fault(f"{side} should have a row for each of {count} ids")
        asked, searched = (
            self._numbers(side, self._positions(side, wanted))
            for side, wanted in zip(sides, names, strict=True)
        )
        if asked.shape[1] != searched.shape[1]:
            raise self._fault(f"{' and '.join(sides)} should have the same columns")
        return asked, searched

    def _scores(self, name: str, sides: list[str], names: list[list[str]]) -> Array:
        shape = tuple(len(self._ids(side)) for side in sides)
        found = self.arrays[name].shape
        if found != shape:
            raise self._fault(f"{name} should be {' by '.join(sides)}, {shape}, but is {found}")
        return self._numbers(name, np.ix_(*map(self._positions, sides, names)))

    def _scorer(self, task: Task) -> Scorer:
        fields = self.arrays.get(f"{task}_scorer")
        if fields is None:
            return Scorer()
        if fields.shape != (3,) or fields.dtype.kind != "f" or not np.isfinite(fields).all():
            raise self._fault(f"{task}_scorer should be as `semalign export embeddings` wrote it")
        return Scorer.from_array(fields)

    def _numbers(self, name: str, positions: Any) -> Array:
        return Features.of(self.arrays[name][positions], f"{self.path}: {name}", "signed").values

    def _positions(self, side: str, wanted: list[str]) -> list[int]:
        ids = self._ids(side)
        missing = [name for name in wanted if name not in ids]
        if missing:
            raise SplitMismatchError(
                f"{self.path}: {side} lacks {len(missing)} of the split's ids, "
                f"such as {missing[0]!r}"
            )
        return [ids[name] for name in wanted]

    def _ids(self, side: str) -> dict[str, int]:
        found = self.arrays.get(f"{side}_id", self.arrays.get("id"))
        if found is None or found.dtype.kind not in "Uiu":
            raise self._fault(f"{side}_id or id should hold ids, as np.array(ids, dtype=str)")
        ids = list(map(str, found.ravel().tolist()))
        repeated = [name for name, count in Counter(ids).items() if count > 1]
        if repeated:
            raise self._fault(f"{side} has the id {repeated[0]!r} more than once")
        return {name: row for row, name in enumerate(ids)}

    def _fault(self, text: str) -> InputError:
        return InputError(f"{self.path}: {text}")

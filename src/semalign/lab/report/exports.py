"""Files for other tools: TREC runs, tables, a run's data and a method's embeddings.

`run` names the results that they show. None of them replaces a user's own file.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semalign.core.arrays import Array, dense
from semalign.core.features import Features, Modality
from semalign.core.outputs import guarded, require_free, write_output
from semalign.lab.evaluation.protocol import HeldOut, TaskVectors, caption_ids, side_names
from semalign.lab.evaluation.scoring import Truth
from semalign.lab.evaluation.trec import judgment_lines, run_lines
from semalign.lab.methods.scorer import Scorer
from semalign.lab.methods.tasks import CAPTION_TASKS, Task
from semalign.lab.pipeline.matrices import named_matrix
from semalign.lab.report.results import RunResults
from semalign.lab.report.tables import latex_document, markdown


def write_trec(
    folder: Path,
    methods: dict[str, dict[Task, TaskVectors]],
    truth: Truth,
    ids: Sequence[str],
    depth: int | None,
    run: str,
) -> Iterator[Path]:
    """Write a run per method and task, and judgments per task. Yield each file when done."""
    files = {}
    for method, embeddings in methods.items():
        for task, found in embeddings.items():
            files[folder / f"{task}.qrels"] = judgment_lines(found, truth, task, ids, not depth)
            files[folder / f"{task}.{method}.run"] = run_lines(
                found, truth, task, ids, method, depth
            )
    require_free(*files)
    for path, lines in files.items():
        with guarded(path, run) as new, new.open("w", encoding="ascii", newline="") as file:
            file.writelines(lines)
        yield path


def write_tables(folder: Path, results: RunResults, run: str) -> list[Path]:
    """Write all of a run's tables, after its notes, as Markdown and as LaTeX."""
    tables = [
        *results.result_tables(),
        *results.published_tables(),
        *results.tuned_tables(),
        *results.comparison_tables(),
        *results.class_tables(),
    ]
    notes = " ".join(results.notes())
    in_markdown = [f"{markdown(notes)}\n", *(table.markdown() for table in tables)]
    documents = {
        folder / "tables.md": "\n".join(in_markdown),
        folder / "tables.tex": latex_document(tables, "tab:results", notes),
    }
    require_free(*documents)
    for path, text in documents.items():
        write_output(path, text, run)
    return list(documents)


def data_arrays(
    features: dict[Modality, Features],
    smns: dict[Modality, Array],
    train: Array,
    held_out: HeldOut,
    truth: Truth,
    classes: list[str],
) -> dict[str, Array]:
    """Everything that a method of one's own needs, with a row per item of the source."""
    rows = np.arange(len(held_out.ids))
    arrays = {
        "id": np.array(held_out.ids, str),
        "train": np.isin(rows, train),
        "query": np.isin(rows, held_out.queries),
        "gallery": np.isin(rows, held_out.gallery),
        "group": truth.groups,
        "labels": truth.labels,
        "classes": np.array(classes, str),
    }
    for modality, found in features.items():
        arrays[f"has_{modality}"] = found.present
        arrays |= named_matrix(f"{modality}_features", found.values)
        arrays[f"{modality}_smn"] = smns[modality]
    captions = held_out.captions
    if captions:
        arrays["caption_id"] = np.array(caption_ids(captions.owners, held_out.ids), str)
        arrays |= named_matrix("caption_features", captions.view.features.values)
        arrays["caption_smn"] = captions.view.smn
    return arrays


def embedding_arrays(embeddings: dict[Task, TaskVectors], ids: Sequence[str]) -> dict[str, Array]:
    """What `read_outside` reads. An item has zeros on a side where it plays no part."""
    used = np.unique(np.concatenate([np.r_[e.queries, e.gallery] for e in embeddings.values()]))
    arrays = {"id": np.array(ids, str)[used]}
    for task, found in embeddings.items():
        sides = f"{task}_query", f"{task}_gallery"
        rows = found.queries, found.gallery
        if found.gallery_vectors is None or task in CAPTION_TASKS:
            for side, names in zip(sides, side_names(task, *rows, ids), strict=True):
                arrays[f"{side}_id"] = np.array(names, str)
        if found.gallery_vectors is None:
            arrays[f"{task}_scores"] = dense(found.query_vectors)
            continue
        vectors = found.query_vectors, found.gallery_vectors
        for side, own, values in zip(sides, rows, vectors, strict=True):
            arrays[side] = values if task in CAPTION_TASKS else _spread(values, own, used)
        if found.scorer != Scorer():
            arrays[f"{task}_scorer"] = found.scorer.to_array()
    return arrays


def write_arrays(path: Path, arrays: dict[str, Any], run: str) -> None:
    """Write an `.npz` file of plain arrays."""
    with guarded(path, run) as temporary, temporary.open("wb") as file:
        np.savez(file, **arrays)


def _spread(vectors: Array, rows: Array, used: Array) -> Array:
    spread = np.zeros((len(used), vectors.shape[1]), vectors.dtype)
    spread[used.searchsorted(rows)] = vectors
    return spread

"""`semalign export`: TREC runs, tables, a run's data and a method's embeddings.

None of them replaces a user's own file.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semalign.core.arrays import Array, dense
from semalign.core.outputs import guarded, require_free, write_output
from semalign.core.registry import MAIN_METHODS
from semalign.lab.evaluation.protocol import TaskVectors, caption_ids, side_names
from semalign.lab.evaluation.trec import judgment_lines, run_lines
from semalign.lab.methods.scorer import Scorer
from semalign.lab.methods.tasks import CAPTION_TASKS, Task
from semalign.lab.pipeline.matrices import write_matrices
from semalign.lab.pipeline.results import read_held_out, read_truth
from semalign.lab.pipeline.run import read_data
from semalign.lab.report.last_run import (
    data_digest,
    embeddings_of,
    last_run,
    read_run_results,
    scored_methods,
)
from semalign.lab.report.tables import latex_document, markdown


def export_trec(folder: Path, methods: list[str], depth: int | None) -> Iterator[Path]:
    """Write a run per method and task, and judgments per task. Yield each file when done."""
    with last_run(folder) as (_, run):
        scored = scored_methods()
        usual = [name for name in MAIN_METHODS if name in scored] or scored
        truth = read_truth()
        ids = read_held_out().ids
        files = {}
        for method, embeddings in embeddings_of(methods or usual).items():
            for task, vectors in embeddings.items():
                judgments = judgment_lines(vectors, truth, task, ids, complete=not depth)
                ranking = run_lines(vectors, truth, task, ids, method, depth)
                files[folder / f"{task}.qrels"] = judgments
                files[folder / f"{task}.{method}.run"] = ranking
        require_free(*files)
        for path, lines in files.items():
            with guarded(path, run) as new, new.open("w", encoding="ascii", newline="") as file:
                file.writelines(lines)
            yield path


def export_tables(folder: Path) -> list[Path]:
    """Write all of a run's tables, after its notes, as Markdown and as LaTeX."""
    with last_run(folder) as (params, run):
        results = read_run_results(params)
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


def export_data(path: Path) -> None:
    """Write everything that a method of one's own needs, with a row per item of the source."""
    # The methods need not have run, since an outside one may still lack its file.
    with last_run(path.parent, needs_scores=False):
        matrices = read_data()
        captions = read_held_out().captions
        if captions:
            matrices["caption_id"] = caption_ids(captions.owners, matrices["id"])
            matrices["caption_features"] = captions.view.features.values
            matrices["caption_smn"] = captions.view.smn
        with guarded(path, data_digest()) as temporary:
            write_matrices(temporary, matrices)


def export_embeddings(method: str, path: Path) -> None:
    """Write a method's vectors in the form that `read_outside` reads."""
    with last_run(path.parent) as (_, run):
        embeddings = embeddings_of([method])[method]
        with guarded(path, run) as temporary:
            write_matrices(temporary, _outside_form(embeddings, read_held_out().ids))


def _outside_form(embeddings: dict[Task, TaskVectors], ids: Sequence[str]) -> dict[str, Any]:
    """Rows follow `id`, but scores and lone captions have ids of their own."""
    sides = [rows for vectors in embeddings.values() for rows in (vectors.queries, vectors.gallery)]
    used = np.unique(np.concatenate(sides))
    matrices: dict[str, Any] = {"id": np.array(ids, str)[used]}
    for task, vectors in embeddings.items():
        query = f"{task}_query"
        gallery = f"{task}_gallery"
        if vectors.gallery_vectors is None or task in CAPTION_TASKS:
            names = side_names(task, vectors.queries, vectors.gallery, ids)
            matrices[f"{query}_id"], matrices[f"{gallery}_id"] = names
        if vectors.gallery_vectors is None:
            matrices[f"{task}_scores"] = dense(vectors.query_vectors)
        elif task in CAPTION_TASKS:
            matrices[query] = vectors.query_vectors
            matrices[gallery] = vectors.gallery_vectors
        else:
            matrices[query] = _padded(vectors.query_vectors, vectors.queries, used)
            matrices[gallery] = _padded(vectors.gallery_vectors, vectors.gallery, used)
        if vectors.scorer != Scorer():
            matrices[f"{task}_scorer"] = vectors.scorer.to_array()
    return matrices


def _padded(vectors: Array, rows: Array, used: Array) -> Array:
    """A row for each of `used`, with zeros for the items that are not among `rows`."""
    padded = np.zeros((len(used), vectors.shape[1]), vectors.dtype)
    padded[used.searchsorted(rows)] = vectors
    return padded

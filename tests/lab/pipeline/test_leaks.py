"""With the split fixed, a test item's vectors depend on no other test item and no test label."""

import numpy as np
import pytest
from projects import SMALL, draw_collection, draw_picture, write_params, write_rows

from semalign.lab.pipeline.run import load_run
from semalign.lab.pipeline.runner import Runner

BASELINES = ["qbse", "text_swap", "cca", "sm", "scm", "ma"]


def first_test_vectors(project, settings):
    write_params(project, **settings)
    Runner(project).run("report", with_target=False)
    vectors = {name: rows for name, rows in load_run(project).items() if name.endswith("_vectors")}
    return {tuple(name.split("/")[1:]): rows[0] for name, rows in vectors.items()}


@pytest.mark.parametrize(
    ("settings", "leaks"),
    [
        ({}, False),
        ({"classifier": "kernel", "text_encoder": "tfidf"}, False),
        ({"transductive": True}, True),
    ],
)
def test_changing_the_rest_of_the_test_set_changes_nothing(tmp_path, settings, leaks):
    source, rng = tmp_path / "pictures", np.random.default_rng(1)
    rows = draw_collection(source)
    for number, row in enumerate(rows):
        row["split"] = "train" if number < 42 else "test"
    settings = SMALL | settings | {"source": str(source), "baselines": BASELINES}
    write_rows(source / "manifest.csv", rows)
    before = first_test_vectors(tmp_path / "before", settings)

    for row, label in zip(
        rows[42:], rng.permutation([row["label"] for row in rows[42:]]), strict=True
    ):
        row["label"] = label
    for row in rows[43:]:
        row["text"] = "zebra onion quagga shallot"
        draw_picture("rings", source / row["image"], rng)
    write_rows(source / "manifest.csv", rows)
    after = first_test_vectors(tmp_path / "after", settings)

    assert {method for method, _, _ in before} == {"ris", "pfar", "posterior", *BASELINES}
    changed = [key for key in before if after[key] != pytest.approx(before[key], abs=1e-5)]
    assert bool(changed) == leaks, changed

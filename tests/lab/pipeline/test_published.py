"""The papers' figures on Wikipedia's published features."""

import numpy as np
from projects import run_in_process, write_params

from semalign.lab.pipeline.runner import Runner


def test_the_default_run_reaches_the_papers(tmp_path, benchmark_data):
    source = str(benchmark_data("wikipedia"))
    found = run_in_process(tmp_path, source=source, baselines=["random", "cca", "scm"])
    table_2 = {"random": (0.118, 0.118), "cca": (0.246, 0.196), "scm": (0.274, 0.225)}
    for method, (image_query, text_query) in table_2.items():
        assert found[method, "image_to_text"] > image_query - 0.01
        assert found[method, "text_to_image"] > text_query - 0.01
    assert (found["pfar", "image_to_text"] + found["pfar", "text_to_image"]) / 2 > 0.286
    assert 0.315 < found["ris", "image_to_image"] < 0.45  # Far more would mean a leak.


def test_the_kernel_classifier_beats_pfar_and_tti_as_published(
    tmp_path, benchmark_data, monkeypatch
):
    # Each gamma costs an eigendecomposition. Both modalities' training items choose this one.
    monkeypatch.setattr("semalign.lab.semantics.kernel.RELATIVE_GAMMAS", (2.0,))
    write_params(tmp_path, source=str(benchmark_data("wikipedia")), classifier="kernel")
    Runner(tmp_path).run("evaluate@posterior")
    scores = np.load(tmp_path / "data/scores/posterior.npz")
    assert scores["image_to_text/map"].mean() > 0.298
    assert scores["text_to_image/map"].mean() > 0.273
    assert scores["image_to_image/map"].mean() > 0.323

import shutil
import subprocess

import numpy as np
import pytest
from projects import read_rows

from semalign.cli import main
from semalign.lab.experiments.seeds import paper_tables, seed_notes
from semalign.lab.experiments.series import Experiment, series_along
from semalign.lab.report.tables import Bold

TASKS = ("image_to_text", "text_to_image")
MAPS = {
    "posterior": [[0.70, 0.80], [0.72, 0.82], [0.74, 0.84]],
    "my_own": [[0.72, 0.79], [0.70, 0.81], [0.71, 0.85]],
    "cca": [[0.50, 0.60], [0.53, 0.61], [0.53, 0.65]],
}


def experiments(split):
    protocol = {"split": split, "held_out_items": 30, "training_items": 70, "resampled": "pictures"}
    comparisons = [
        {"task": task, "method": "posterior", "other": other, "p_value": p}
        for other, p_values in {"my_own": (0.001, 0.4), "cca": (0.001, 0.001)}.items()
        for task, p in zip(TASKS, p_values, strict=True)
    ]
    return [
        Experiment(
            f"run-{seed}",
            {"seed": seed, "outside.my_own": f"split-{seed}.npz"},
            [
                {"task": task, "method": method, "map": value, "median_rank": 100 / value}
                for method, maps in MAPS.items()
                for task, value in zip(TASKS, maps[seed], strict=True)
            ],
            comparisons,
            protocol,
            "abc1234",
        )
        for seed in range(3)
    ]


@pytest.fixture
def written(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "semalign.lab.experiments.finished.read_experiments", lambda _: experiments("drawn")
    )
    main(["table", "--out", str(tmp_path)])
    return tmp_path


def test_the_table_has_both_directions_their_average_and_marks(written):
    assert (written / "comparison.md").read_text(encoding="utf-8").splitlines()[-3:] == [
        "| posterior | **0.720 ± 0.020** | **0.820 ± 0.020** | **0.770 ± 0.020** |",
        r"| my\_own | 0.710 ± 0.010 | 0.817 ± 0.031 | 0.763 ± 0.014 |",
        "| cca | 0.520 ± 0.017† | 0.620 ± 0.026† | 0.570 ± 0.020† |",
    ]
    last = read_rows(written / "comparison.csv")[-1]
    assert (last["task"], last["method"], last["runs"]) == ("average", "cca", "3")
    assert float(last["mean"]) == pytest.approx(np.mean(MAPS["cca"]))


def test_rows_are_chosen_ordered_and_renamed_and_tested_among_themselves(written):
    rows = ["--method", "cca", "--method", "my_own=Ours, R&D"]
    main(["table", "--out", str(written), *rows, "--label", "tab:main"])
    latex = (written / "comparison.tex").read_text(encoding="utf-8")
    assert latex.index("cca & 0.520") < latex.index(r"Ours, R\&D & \textbf{0.710")
    assert "posterior" not in latex
    assert r"Commit abc1234. Seeds: 0, 1, 2." in latex
    assert r"\label{tab:main}" in latex


@pytest.mark.parametrize("option", [["--method", "mine"], ["--label", "a}b"]])
def test_an_unknown_row_or_a_broken_label_is_refused(written, capsys, option):
    with pytest.raises(SystemExit):
        main(["table", "--out", str(written), *option])
    assert f"{option[0]}: {option[1]!r}" in capsys.readouterr().err


def test_means_that_print_alike_are_bold_alike():
    results = [
        {"task": "image_to_image", "method": method, "map": value}
        for method, value in {"a": 0.3241, "b": 0.3238, "c": 0.3231}.items()
    ]
    [series] = series_along("seed", [Experiment("", {"seed": 0}, results)])
    [(table, _)] = paper_tables(series)
    assert [isinstance(row[1], Bold) for row in table.rows] == [True, True, False]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_and_fits_the_page(written):
    document = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{comparison}"
    (written / "paper.tex").write_text(document + r"\end{document}")
    command = ["pdflatex", "-interaction=batchmode", "paper.tex"]
    subprocess.run(command, cwd=written, check=True, capture_output=True)
    assert b"Overfull" not in (written / "paper.log").read_bytes()


def test_on_a_fixed_split_marks_come_from_its_pictures_and_the_spread_is_explained():
    [series] = series_along("seed", experiments("given"))
    [(table, _)] = paper_tables(series, [])
    assert [cell.endswith("†") for cell in table.rows[1][1:]] == [True, False, False]
    assert "one fixed split" in table.title
    assert "split.redraw" in seed_notes(series)[0]


def test_the_lowest_rank_is_best():
    [series] = series_along("seed", experiments("drawn"))
    [(_, rows)] = paper_tables(series, ["median_rank"])
    assert {row["method"] for row in rows if row["best"]} == {"posterior"}

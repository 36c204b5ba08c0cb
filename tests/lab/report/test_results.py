from pathlib import Path

import pytest
from projects import SMALL, draw_collection, run_in_process, write_rows

from semalign.cli import main
from semalign.lab.evaluation.metrics import summary
from semalign.lab.report.provenance import describe_similarities
from semalign.lab.report.run_results import RunResults


@pytest.mark.parametrize(
    ("maps", "p_holm", "phrases"),
    [
        (
            (0.5, 0.3),
            0.01,
            ["a leads with mAP 0.500, ahead of b by 0.200", "= 0.0100", "is significant"],
        ),
        ((0.5, 0.49), 0.3, ["ahead of b by 0.010", "not significant over b"]),
        ((0.5, 0.5), 1.0, ["a and b are level"]),
    ],
)
def test_the_answer_says_who_leads_by_how_much_and_how_surely(maps, p_holm, phrases):
    results = [{"task": "t", "method": name, "map": v} for name, v in zip("ab", maps, strict=True)]
    test = {"task": "t", "method": "a", "other": "b", "p_value": p_holm, "p_holm": p_holm}
    test |= {"difference_low": -0.1, "difference_high": 0.3}
    answer = RunResults({}, results, [test], []).answers()["t"]
    assert all(phrase in answer for phrase in phrases)


def test_a_caption_names_the_similarity_that_each_method_really_used():
    parameters = {"similarity": "kl", "pfar.distance": "correlation"}
    methods = ["ris", "qbse", "pfar", "cca", "sm", "random", "mine"]
    assert describe_similarities(methods, parameters, {"cca": {"distance": "cosine"}}) == (
        "kl for ris, qbse; correlation for pfar; cosine for cca; chosen on training folds for sm"
    )


def test_a_difference_has_its_interval_and_a_p_value_at_its_floor_says_so():
    pair = {"task": "image_to_text", "method": "a", "other": "b", "difference": 0.2}
    pair |= {"difference_low": 0.1, "difference_high": 0.3}
    rows = [pair | {"p_value": p, "p_holm": 3 * p} for p in (0.0001, 0.0002)]
    [table] = RunResults({}, [], rows, []).comparison_tables()
    assert [row[3:] for row in table.rows] == [
        ["+0.100 to +0.300", "< 0.0001", "< 0.0003"],
        ["+0.100 to +0.300", "0.0002", "0.0006"],
    ]


def test_the_summary_has_every_method():
    rows = [
        {"task": "text_to_image", "method": "cca", "map": 0.1},
        {"task": "text_to_image", "method": "mine", "map": 0.2},
        {"task": "caption_to_image", "method": "pfar", "map": 0.3, "recall_at_1": 0.4},
        {"task": "word_to_image", "method": "match", "map": 0.5},
    ]
    assert summary(rows) == {
        "cca_text_to_image_map": 0.1,
        "pfar_caption_to_image_recall_at_1": 0.4,
        "mine_text_to_image_map": 0.2,
        "match_word_to_image_map": 0.5,
    }


@pytest.mark.parametrize(
    ("kept", "tasks", "note"),
    [
        ("text", {"image_to_text", "text_to_image"}, "own pair is relevant"),
        ("label", {"image_to_image"}, "shares a label"),
    ],
)
def test_a_source_is_scored_on_what_it_has_and_the_report_says_what_it_lacks(
    tmp_path, monkeypatch, caplog, kept, tasks, note
):
    source = tmp_path / "pictures"
    rows = [
        {"image": row["image"], kept: row[kept], "split": "train" if number < 24 else "test"}
        for number, row in enumerate(draw_collection(source, 36))
    ]
    (source / "35.png").write_bytes((source / "2.png").read_bytes())
    write_rows(source / "manifest.csv", rows)
    scored = run_in_process(tmp_path / "project", source=str(source), **SMALL)
    assert {task for _, task in scored} - {"word_to_image"} == tasks
    assert "pictures on both sides" in caplog.text
    monkeypatch.chdir(tmp_path / "project")
    main(["report", "--no-studies"])
    page = Path("report/report.html").read_text(encoding="utf-8")
    assert all(text in page for text in (note, "left out: ris", "pictures on both sides (1)"))

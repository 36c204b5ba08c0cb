"""Runs the commands of docs/guide.md and docs/projects.md."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import tiny
from projects import ROOT, draw_collection, draw_picture, read_rows, run, write_rows

from semalign.cli import main
from semalign.encoders.neural import NeuralImageEncoder


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    return "".join(blocks).splitlines()


def test_the_guide_leads_from_a_bare_folder_to_labels(tmp_path, tiny_model, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    default = Path(NeuralImageEncoder().model)  # A folder of that name comes before the hub.
    default.parent.mkdir()
    default.symlink_to(tiny_model)
    drawn = tiny.draw_collection("photos/2019", 48, suffix="jpg")
    captions = [{"image": f"2019/{one.path.name}", "text": one.caption} for one in drawn[:36]]
    known = {"bus": "bar", "train": "cross", "bicycle": "circle"}
    printed = {}
    for line in commands("guide.md"):
        words = shlex.split(re.sub("|".join(known), lambda word: known[word[0]], line))[1:]
        if words[0] == "check":
            write_rows(Path("photos/captions.csv"), captions)
        if words[0] != "serve":
            main(words)
            printed.setdefault(words[0], capsys.readouterr().out)

    shown = re.findall(r"2019/(\d+)\.jpg", printed["search"])
    assert {drawn[int(number)].caption for number in shown[:4]} == {"a red bar"}
    assert "No problems" in printed["check"]
    assert "match" in printed["score"]
    assert len(read_rows(Path("suggestions.csv"))) == len(drawn)


def test_the_projects_page_leads_from_a_spreadsheet_to_search(tmp_path):
    """A third of the collection is labelled, and half is captioned."""
    rows, rng = draw_collection(tmp_path / "photos", 120), np.random.default_rng(1)
    truth = {row["image"]: row["label"] for row in rows}
    for number, row in enumerate(rows):
        row["label"] *= number < 40
        row["text"] *= number % 2 == 0
    rows[100]["text"] += " Marrakesh"
    write_rows(tmp_path / "photos/photos.csv", rows)
    for number in range(3):
        draw_picture("rings", tmp_path / f"new-photos/{number}.png", rng)

    script = commands("projects.md")
    fewer_stages = "sed -i.bak 's/^baselines:.*/baselines: []/' params.yaml"
    script.insert(script.index("dvc repro"), fewer_stages)
    without_git_identity = 'export HOME="$PWD" XDG_CONFIG_HOME="$PWD"'
    run(tmp_path, "\n".join(["set -e", without_git_identity, *script]))

    def search(options):
        found = run(tmp_path / "my-search", f"semalign search {options} --json 2>/dev/null")
        return [result["id"] for result in json.loads(found)]

    assert search("--text marrakesh")[0] == "100.png"
    assert {truth[name] for name in search("--text 'zebra fence' -k 8")} == {"stripes"}
    assert len(search("--text ripple --index ../new-index")) == 3
    assert len(read_rows(tmp_path / "my-search/suggestions.csv")) >= 80
    assert (tmp_path / "my-search/report/report.html").exists()

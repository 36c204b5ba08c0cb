"""Runs the commands of docs/guide.md."""

import re
import shlex
from pathlib import Path

import tiny
from projects import ROOT, read_rows, write_rows

from semalign.cli import main
from semalign.encoders.pretrained import DEFAULT_MODEL


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    return "".join(blocks).splitlines()


def test_the_guide_leads_from_a_bare_folder_to_labels(tmp_path, tiny_model, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    default = Path(DEFAULT_MODEL)  # A folder of that name comes before the hub.
    default.parent.mkdir()
    default.symlink_to(tiny_model)
    drawn = tiny.draw_collection("phone/2019", 48, suffix="jpg")
    tiny.draw_collection("camera", 2, start=48)
    captions = [{"image": f"2019/{one.path.name}", "text": one.caption} for one in drawn[:36]]
    known = {"bus": "bar", "train": "cross", "bicycle": "circle"}
    printed = {}
    for line in commands("guide.md"):
        words = shlex.split(re.sub("|".join(known), lambda word: known[word[0]], line))[1:]
        if words[0] == "check":
            write_rows(Path("phone/captions.csv"), captions)
        if words[0] != "serve":
            main(words)
            printed.setdefault(words[0], capsys.readouterr().out)

    shown = re.findall(r"2019/(\d+)\.jpg", printed["search"])
    assert {drawn[int(number)].caption for number in shown[:4]} == {"a red bar"}
    assert "No problems" in printed["check"]
    assert "match" in printed["score"]
    assert len(read_rows(Path("suggestions.csv"))) == len(drawn)
    assert list(Path("side-files").rglob("*.xmp"))

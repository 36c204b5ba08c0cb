"""Each archive holds a project as the `init` of a release made it. Never make them again."""

import json
import os
import random
import shutil
import tarfile
from pathlib import Path

import pytest
from projects import ROOT, read_rows, run

from semalign.cli import main
from semalign.core.errors import InputError
from semalign.lab.pipeline import template
from semalign.lab.pipeline.params import Params, read_yaml
from semalign.lab.pipeline.run import load_run
from semalign.lab.pipeline.upgrade import upgrade_project

FIRST_STAGES = """
import sys
sys.path.insert(0, "src")
from importlib import import_module
from semalign.pipeline.params import Params
steps = "ingest, split, descriptors, codebook, topics, embed image, embed text, image_features, "
steps += "text_features, smn text, smn image, "
for name in ("ris", "pfar", "posterior", *Params.read().baselines):
    steps += f"fit {name}, evaluate {name}, "
steps += "report, index"
for stage, *arguments in map(str.split, steps.split(",")):
    import_module(f"stages.{stage}").main(Params.read(), *arguments)
"""
SECOND_STAGES = """
import sys
sys.path.insert(0, "src")
from pathlib import Path
from semalign.pipeline.runner import Runner
Runner(Path()).run()
"""
PRESENT_STAGES = SECOND_STAGES.replace("semalign.pipeline", "semalign.lab.pipeline")
FIRST_MODEL = "google/siglip-base-patch16-224"


def unpack(release, folder):
    with tarfile.open(ROOT / f"tests/fixtures/{release}-release-project.tar.xz") as archive:
        archive.extractall(folder / "project", filter="data")
    return folder / "project"


@pytest.fixture
def project(tmp_path):
    return unpack("first", tmp_path)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".partial" not in path.name)
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.mark.parametrize(
    ("release", "its_stages"), [("first", FIRST_STAGES), ("second", SECOND_STAGES)], ids=["1", "2"]
)
def test_a_released_project_runs_before_and_after(
    tmp_path, rows, monkeypatch, capsys, release, its_stages
):
    project = unpack(release, tmp_path)
    monkeypatch.chdir(project)
    params = project / "params.yaml"
    edit(params, "data/emoji", "../pictures")
    edit(params, "words: 1024", "words: 32")
    edit(params, "text_encoder: lda", "text_encoder: tfidf")
    if release == "first":
        edit(params, "scm, ma]", "scm, ma, tti, mmdt, gfk, dt_symm, dt_asymm, mcu]")
    run(project, "git init && git add -A")

    def semalign(command):
        main(command.split())
        return capsys.readouterr().out

    def scores(stages):
        (project.parent / "stages.txt").write_text(stages)
        run(project, "python - < ../stages.txt")
        found = semalign("search --text zebra --json")
        assert "zebra" in json.loads(found)[0]["text"]
        results = read_rows(project / "metrics/results.csv")
        results = [row for row in results if row["task"] != "word_to_image"]
        return {(row["method"], row["task"]): float(row["map"]) for row in results}

    before = scores(its_stages)
    (project / "dvc.lock").unlink(missing_ok=True)  # It says that DVC has run nothing.
    assert "tables.md" in run(project, "semalign export tables")
    assert "semalign upgrade" in run(project, "semalign report --unknown-flag", succeeds=False)
    with pytest.raises(InputError, match="run `semalign upgrade`"):
        load_run(project)
    assert "Upgraded" in semalign("upgrade")
    assert run(project, "git diff --name-only && git ls-files --others src/*.py stages/*.py") == ""
    assert "run `dvc repro`" in run(project, "semalign export tables", succeeds=False)
    after = scores(PRESENT_STAGES)
    assert {key: after[key] for key in before} == pytest.approx(before, abs=0.005)


def test_parameters_comments_and_own_files_are_kept(project):
    params = project / "params.yaml"
    edit(params, "rho: 0.01", "# Anna's choice, é\nrho: 3e-1")
    edit(params, "split:\n  gallery: test  # test, train, database", "split: {gallery: 'train'}")
    edit(params, "  step: 8\n", "  step: 4  # finer\n")
    (project / "src/semalign/mine.py").write_text("mine")
    lines = params.read_text().splitlines()
    assert upgrade_project(project)

    assert [line for line in lines if line not in params.read_text()] == [
        "split: {gallery: 'train'}"
    ]
    values, shipped = read_yaml(params), read_yaml(ROOT / "params.yaml")
    assert (values["rho"], values["split"]) == (0.3, shipped["split"] | {"gallery": "train"})
    assert values.keys() == shipped.keys()
    Params.read(params).check_sections()
    assert (project / "src/semalign/mine.py").read_text() == "mine"
    assert not (project / "src/semalign/storage.py").exists()
    assert not upgrade_project(project)


@pytest.mark.parametrize("release", ["first", "second"])
def test_a_project_keeps_its_pretrained_model_even_if_it_never_named_it(tmp_path, release):
    project = unpack(release, tmp_path)
    edit(project / "params.yaml", f"  model: {FIRST_MODEL}\n", "")
    upgrade_project(project)
    values = read_yaml(project / "params.yaml")
    assert values["neural_image"]["model"] == values["neural_text"]["model"] == FIRST_MODEL
    assert not (project / "src/semalign/pipeline").exists()


@pytest.mark.parametrize(
    "name", ["dvc.yaml", "stages/fit.py", "src/semalign/storage.py", "stages/own.py"]
)
def test_an_edit_stops_it_until_the_file_is_moved_away(project, name):
    with (project / name).open("a") as file:
        file.write("# Mine.\n")
    before = contents(project)
    with pytest.raises(InputError, match=f"you have edited {name}\\. "):
        upgrade_project(project)
    assert contents(project) == before
    (project / name).unlink()
    assert upgrade_project(project)


def test_a_later_release_upgrades_this_one_and_an_earlier_is_refused(project, monkeypatch):
    upgrade_project(project)
    (project / "ridge.py").write_text("mine")
    edit(project / "params.yaml", "own: {}", "own: {ridge: {file: ridge.py, class: Ridge}}")
    params = (project / "params.yaml").read_text()
    later = template.code_files() | {"stages/fit.py": b"later", "stages/more.py": b"more"}
    del later["stages/demo.py"]
    monkeypatch.setattr(template, "code_files", lambda: later)
    monkeypatch.setattr(template, "version", lambda name: "99.0")
    assert upgrade_project(project)
    assert {name: (project / name).read_bytes() for name in later} == later
    assert not (project / "stages/demo.py").exists()
    assert (project / "ridge.py").read_text() == "mine"
    assert (project / "params.yaml").read_text() == params
    with pytest.raises(InputError, match=r"has semalign 99\.0"):
        upgrade_project(project)


def test_a_killed_upgrade_lets_no_mixed_code_run_and_is_finished_by_the_next(project, monkeypatch):
    def upgrade(folder, writes_allowed):
        writes = []

        def replace(source, target):
            if len(writes) == writes_allowed:
                raise KeyboardInterrupt
            writes.append(os.replace(source, target))  # noqa: PTH105

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", replace)
            upgrade_project(folder)
        return len(writes)

    old = contents(project)
    count = upgrade(whole := shutil.copytree(project, project.with_name("whole")), None)
    for allowed in (0, 1, *random.Random(0).sample(range(count), 2), *range(count - 4, count)):
        folder = shutil.copytree(project, project.with_name(f"killed-{allowed}"))
        with pytest.raises(KeyboardInterrupt):
            upgrade(folder, allowed)
        if contents(folder) != old:
            output = run(folder, "python -B -m stages split", succeeds=False)
            assert "run `semalign upgrade` again" in output
        assert upgrade_project(folder)
        assert contents(folder) == contents(whole)

"""A stage reruns for all that it uses, and for little else."""

import shutil
import sys
from pathlib import Path

import pytest
import yaml
from projects import ROOT, SMALL, write_params

from semalign.core.registry import METHODS
from semalign.lab.pipeline import runner
from semalign.lab.pipeline.fingerprints import Code, Symbol
from stages.plan import READS
from stages.prepare import CODE

WATCHED = {
    **{name: Symbol(f"stages.{name}") for name in ("ingest", "embed", "text_features", "smn")},
    **{name: Symbol.at(METHODS[name].location) for name in ("ris", "cca")},
}
HARMLESS = ("_call", "Entry", "__create_fn__")
"""The runner, the look-up of a class by its tag, and what dataclasses generate."""


def digests(code):
    return {name: code.digest(Symbol("stages.__main__"), root) for name, root in WATCHED.items()}


@pytest.mark.parametrize(
    ("file", "old", "new", "reruns"),
    [
        ("pipeline/paths.py", "\nDATA = ", "\n# A comment.\nUNUSED = 1\nDATA = ", set()),
        ("features/neural.py", '    """', '    """Reworded. ', set()),
        (
            "storage/registry.py",
            "BASELINES = {",
            'BASELINES = {"mine": Entry("Mine", "lab.methods.baselines.mine:Mine"),',
            set(),
        ),
        ("pipeline/paths.py", "neural/{}.npz", "x/{}", {"embed", "text_features"}),
        ("methods/ris/admm.py", "def solve_admm(", "def solve_admm(_, ", {"ris"}),
        ("features/lda.py", "class LDA(", "class LDA(dict, ", {"text_features", "smn"}),
        (
            "semantics/kernel.py",
            "class KernelClassifier(",
            "class KernelClassifier(dict, ",
            {"smn"},
        ),
        ("datasets/loading.py", "\ndef load_dataset", "\nprint()\ndef load_dataset", {"ingest"}),
        ("errors.py", "(SemalignError, ValueError)", "(SemalignError)", set(WATCHED)),
    ],
)
def test_an_edit_reruns_the_stages_that_reach_it(tmp_path, file, old, new, reruns):
    shutil.copytree(ROOT / "src", tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    path = tmp_path / "src/semalign" / file
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    before, after = digests(CODE), digests(Code(ROOT, tmp_path / "src"))
    assert {name for name in WATCHED if before[name] != after[name]} == reruns


@pytest.fixture
def traces(tmp_path, rows, monkeypatch):
    """For each stage of a real run, the definitions that it called and the files that it read."""
    found, call, open_file = {}, runner._call, Path.open

    def traced(stage, params):
        called, read = set(), set()
        found[stage.name] = stage, called, read

        def note_call(frame, event, _):
            if event == "call":
                called.add((frame.f_globals.get("__name__", ""), frame.f_code.co_qualname))

        def note_file(path, mode="r", *arguments, **options):
            read.update([path] if "r" in mode and path.parts[0] == "data" else [])
            return open_file(path, mode, *arguments, **options)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "open", note_file)
            sys.setprofile(note_call)
            try:
                call(stage, params)
            finally:
                sys.setprofile(None)

    settings = SMALL | {"source": str(tmp_path / "pictures"), "evaluate": {"captions": True}}
    write_params(tmp_path / "warm", **settings)
    runner.Runner(tmp_path / "warm").run()  # What modules run as they load is then not traced.
    write_params(tmp_path / "project", **settings | {"seed": 1})
    monkeypatch.setattr(runner, "_call", traced)
    runner.Runner(tmp_path / "project").run()
    return [trace for name, trace in found.items() if name not in ("prepare", "plan")]


def test_a_stage_depends_on_all_that_it_is_seen_to_call_and_read(traces):
    unwatched = {}
    for stage, called, read in traces:
        script, *arguments = stage.command.split()[3:]
        roots = [Symbol("stages.__main__"), Symbol(f"stages.{script}")]
        methods = METHODS if script == "report" else METHODS.keys() & arguments
        reach = CODE.reach(*roots, *(Symbol.at(METHODS[name].location) for name in methods))
        ours = {Symbol(module, name.split(".")[0]) for module, name in called}
        ours = {found for found in ours if found.module.startswith(("semalign.", "stages."))}
        assert Symbol(f"stages.{script}", "main") in ours
        watched = [*map(Path, stage.deps + stage.outs), *READS.get(script, ())]
        files = {file for file in read if not any(map(file.is_relative_to, watched))}
        code = {found for found in ours - reach if found.name not in HARMLESS}
        unwatched |= {stage.name: (code, files)} if code or files else {}
    assert unwatched == {}


def test_no_stage_depends_on_a_file_in_a_folder_that_the_run_cache_restores():
    stages = list(runner.read_stages(yaml.safe_load((ROOT / "params.yaml").read_text())))
    deps = {dep for stage in stages for dep in stage.deps}
    entered = {
        out for stage in stages for out in stage.outs for dep in deps if dep.startswith(f"{out}/")
    }
    assert entered
    assert all(f"- {out}: {{persist: true}}" in (ROOT / "dvc.yaml").read_text() for out in entered)
    for place, stage in enumerate(stages):
        assert not any(map(stage.reads_from, stages[place + 1 :])), "the runner needs this order"

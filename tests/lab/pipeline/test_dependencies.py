"""dvc.yaml names all the files, parameters and code that a stage really uses."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import yaml
from projects import ROOT, SMALL, documented, draw_collection, write_params, write_rows

from semalign.core.registry import METHODS
from semalign.lab.methods.method import method_class
from semalign.lab.pipeline import runner
from semalign.lab.pipeline.params import Params

SHIPPED = yaml.safe_load((ROOT / "params.yaml").read_text())


@dataclass
class Trace:
    stage: runner.Stage
    called: set = field(default_factory=set)
    read: set = field(default_factory=set)


def trace(stage, params, call):
    """Note the source files of the functions that a stage calls, and the data that it opens."""
    found = Trace(stage)
    open_file = Path.open

    def note_call(frame, event, _):
        if event == "call":
            found.called.add(frame.f_code.co_filename)

    def note_file(path, mode="r", *arguments, **options):
        if "r" in mode and "+" not in mode and path.absolute().is_relative_to(Path.cwd() / "data"):
            found.read.add(path.absolute().relative_to(Path.cwd()))
        return open_file(path, mode, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "open", note_file)
        sys.setprofile(note_call)
        try:
            call(stage, params)
        finally:
            sys.setprofile(None)
    return found


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traces")
    write_rows(folder / "pictures/manifest.csv", draw_collection(folder / "pictures"))
    (folder / "ridge.py").write_text(documented("Your own method", "python")[0])
    settings = SMALL | {
        "source": str(folder / "pictures"),
        "evaluate": {"captions": True},
        "own": {"ridge": {"file": str(folder / "ridge.py"), "class": "RidgeToLabels"}},
    }
    write_params(folder / "warm", **settings)
    runner.Runner(folder / "warm").run()  # What modules run as they load is then not traced.
    write_params(folder / "project", **settings)
    found = []
    call = runner._call
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runner, "_call", lambda *given: found.append(trace(*given, call)))
        runner.Runner(folder / "project").run()
    return [one for one in found if not one.stage.is_always_changed]


def unwatched(files, stage):
    watched = stage.deps + stage.outs
    return {str(file) for file in files if not any(map(file.is_relative_to, watched))}


def test_a_stage_depends_on_all_the_data_that_it_reads(traces):
    assert sum(len(one.read) for one in traces) > 50
    missed = {one.stage.name: unwatched(one.read, one.stage) for one in traces}
    assert {name: files for name, files in missed.items() if files} == {}


def test_a_stage_depends_on_all_the_code_that_it_calls(traces):
    missed = {}
    for one in traces:
        ours = {
            file.relative_to(ROOT)
            for file in map(Path, one.called)
            if file.is_relative_to(ROOT / "src") or file.is_relative_to(ROOT / "stages")
        }
        assert any(file.parts[0] == "stages" for file in ours)
        missed[one.stage.name] = unwatched(
            ours - {Path(runner.__file__).relative_to(ROOT)}, one.stage
        )
    assert {name: files for name, files in missed.items() if files} == {}


@pytest.mark.parametrize("name", METHODS)
def test_a_methods_stage_lists_each_parameter_that_it_takes(name):
    stages = {stage.name: stage for stage in runner.read_stages(SHIPPED | {"baselines": [name]})}
    listed = stages.get(name, stages[f"baseline@{name}"]).params
    top_level = set(method_class(name).parameter_names()) & set(Params.parameter_names())
    assert top_level | {name} <= set(listed)


def test_the_stages_are_in_order_and_read_no_file_inside_a_folder_that_is_an_output():
    stages = list(runner.read_stages(SHIPPED))
    outputs = tuple(f"{out}/" for stage in stages for out in stage.outs)
    assert [dep for stage in stages for dep in stage.deps if dep.startswith(outputs)] == []
    for place, stage in enumerate(stages):
        assert not any(map(stage.reads_from, stages[place + 1 :])), "the runner needs this order"
    assert [stage.name for stage in stages if stage.is_always_changed] == ["digest"]

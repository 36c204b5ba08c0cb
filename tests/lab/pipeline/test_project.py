import pytest
from projects import run, write_rows

from semalign.cli import main
from semalign.core.errors import InputError
from semalign.lab.pipeline.params import Params, read_yaml
from semalign.lab.pipeline.project import init_project
from semalign.sources.options import SourceOptions


def test_a_source_inside_the_project_is_used_and_never_committed(tmp_path):
    source = tmp_path / "my #1 [best] photos: été"
    source.mkdir()
    (source / "a.png").touch()
    init_project(tmp_path, source)
    assert Params.read(tmp_path / "params.yaml").source == source
    assert run(tmp_path, "git status --porcelain") == ""
    assert "a.png" not in run(tmp_path, "git ls-files")


def test_it_says_ready_only_if_the_source_can_be_read(tmp_path, rows, capsys, caplog):
    renamed = [{"image": row["image"], "kind": row["label"]} for row in rows]
    write_rows(tmp_path / "pictures/manifest.csv", renamed)
    source = ["--source", str(tmp_path / "pictures"), "--label-column", "kind"]
    main(["init", str(tmp_path / "ready"), *source, "--min-class-size", "3"])
    printed = capsys.readouterr().out
    assert "Ready" in printed
    assert "text_encoder: tfidf" in printed
    assert Params.read(tmp_path / "ready/params.yaml").text_encoder == "tfidf"
    options = Params.read(tmp_path / "ready/params.yaml").build(SourceOptions, "ingest")
    assert (options.label_column, options.min_class_size) == ("kind", 3)
    assert "# fail, skip" in (tmp_path / "ready/params.yaml").read_text()

    (tmp_path / "pictures/5.png").write_text("damaged")
    main(["init", str(tmp_path / "stops"), *source])
    assert "Ready" not in capsys.readouterr().out
    assert "the run would stop" in caplog.text
    assert "5.png" in caplog.text


def test_a_parameter_file_is_written_over_the_defaults(tmp_path, rows, capsys):
    (tmp_path / "mine.yaml").write_text("similarity: kl\nlda: {topics: 7}")
    flags = ["--source", str(tmp_path / "pictures"), "--params", str(tmp_path / "mine.yaml")]
    main(["init", str(tmp_path / "project"), *flags])
    values = read_yaml(tmp_path / "project/params.yaml")
    assert (values["similarity"], values["text_encoder"]) == ("kl", "lda")
    assert (values["lda"]["topics"], values["lda"]["passes"]) == (7, 20)
    assert "tfidf" not in capsys.readouterr().out

    (tmp_path / "mine.yaml").write_text("lda: {topic: 7}")
    with pytest.raises(SystemExit):
        main(["init", str(tmp_path / "wrong"), *flags])
    assert "lda.topic: no such parameter" in capsys.readouterr().err
    assert not (tmp_path / "wrong").exists()


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    with pytest.raises(InputError, match=r"already holds params\.yaml"):
        init_project(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("output", ["data/emoji", "data/index", "data/scores/mine.npz"])
def test_files_that_dvc_would_delete_stop_it(tmp_path, output):
    (tmp_path / output).mkdir(parents=True)
    with pytest.raises(InputError, match=f"already holds {output}"):
        init_project(tmp_path)


@pytest.mark.parametrize(
    ("source", "message"), [("absent", "there is no"), (".", "inside its source")]
)
def test_a_source_that_cannot_work_is_refused(tmp_path, source, message):
    with pytest.raises(InputError, match=message):
        init_project(tmp_path / "project", tmp_path / source)
    assert not (tmp_path / "project").exists()

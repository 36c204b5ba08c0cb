import pytest

from semalign.core.errors import InputError
from semalign.core.outputs import guarded, mark_stale, write_output


def test_our_own_output_is_replaced_until_it_is_edited(tmp_path):
    path = tmp_path / "table.md"
    write_output(path, "first")
    write_output(path, "second")
    assert path.read_text() == "second"
    path.write_text("second, with a note")
    with pytest.raises(InputError, match="another --out"):
        write_output(path, "third")
    assert path.read_text() == "second, with a note"


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    def work():
        with guarded(tmp_path / "notes.md") as temporary:
            temporary.write_text("ours")
            (tmp_path / "notes.md").write_text("mine")

    with pytest.raises(InputError, match="exists"):
        work()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_files_of_another_run_are_marked_until_they_are_written_again(tmp_path):
    write_output(tmp_path / "a.run", "", "first")
    write_output(tmp_path / "b.run", "", "second")
    mark_stale(tmp_path, ["second"])
    assert (tmp_path / "STALE.txt").read_text().splitlines()[1:] == ["a.run"]
    write_output(tmp_path / "a.run", "", "second")
    mark_stale(tmp_path, ["second"])
    assert not (tmp_path / "STALE.txt").exists()

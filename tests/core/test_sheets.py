import csv
import os

import openpyxl
import pytest

from semalign.core.errors import InputError
from semalign.core.files import write_csv
from semalign.core.sheets import MAX_CELL, creating, write_workbook


def no_links(*_):
    raise PermissionError


@pytest.mark.parametrize("link", [os.link, no_links])
def test_of_two_runs_the_first_to_finish_keeps_the_file(tmp_path, monkeypatch, link):
    monkeypatch.setattr(os, "link", link)
    path = tmp_path / "out.csv"

    def overtaken():
        with creating(path) as slow:
            slow.write_text("slow")
            with creating(path) as quick:
                quick.write_text("quick")

    with pytest.raises(InputError, match="would be overwritten"):
        overtaken()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["quick"]


def test_a_file_is_not_there_until_it_is_whole(tmp_path):
    with creating(tmp_path / "out.csv") as temporary:
        temporary.write_text("half")
        assert not (tmp_path / "out.csv").exists()


def written(tmp_path, *cells):
    write_workbook(tmp_path / "out.xlsx", "sheet", [cells])
    return [cell.value for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active[1]]


def test_characters_that_xml_forbids_become_spaces(tmp_path):
    cells = written(tmp_path, "a\ufffeb\uffffc\x00d\ud800e\nf", "<r>bold & co</r>", "{=1}", 0.5)
    assert cells == ["a b c d e\nf", "<r>bold & co</r>", "{=1}", 0.5]


def test_a_text_that_is_too_long_is_cut_with_a_word(tmp_path, caplog):
    assert written(tmp_path, "a" * MAX_CELL) == ["a" * MAX_CELL]
    assert not caplog.text
    assert written(tmp_path, "😀" * 20_000) == ["😀" * (MAX_CELL // 2) + "…"]
    assert "row 1 is cut" in caplog.text


def test_a_csv_cell_keeps_a_lone_carriage_return(tmp_path):
    write_csv(tmp_path / "t.csv", ["text"], [{"text": "one\rtwo"}])
    with (tmp_path / "t.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [["text"], ["one\rtwo"]]

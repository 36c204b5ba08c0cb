import csv
import gc
import re
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semalign.core.files import csv_lines, read_tree, spreadsheet_safe, spreadsheet_text, write_tree


@pytest.mark.parametrize("text", ["=1+1", "a;=1+1;", "\n=1+1", "a\t@b", 'a;"=1', "a\r\n-1", " =1"])
def test_no_spreadsheet_finds_a_formula_whatever_its_separator(text):
    [[cell]] = csv.reader(csv_lines([[text]]))
    pieces = re.split(r"[;\t\r\n]", cell)
    assert not any(piece.lstrip('" ').startswith(("=", "+", "-", "@")) for piece in pieces)


@given(st.text("'\"=+-@;\t\r\n a"))
def test_the_escape_can_be_undone(text):
    assert spreadsheet_text(spreadsheet_safe(text)) == text


def test_arrays_are_stored_under_the_keys_that_lead_to_them(tmp_path):
    write_tree(tmp_path / "a.npz", {"state": {"operators_": np.eye(2), "all_": [np.ones(1)]}})
    assert np.load(tmp_path / "a.npz").files == ["tree", "operators_", "all_/0"]
    assert read_tree(tmp_path / "a.npz")["state"]["all_"][0].tolist() == [1]


def test_threads_read_at_once_while_garbage_is_collected(tmp_path):
    write_tree(tmp_path / "tree.npz", {"rows": np.arange(3)})

    def read(depth):
        return read(depth - 1) if depth else read_tree(tmp_path / "tree.npz")["rows"].tolist()

    def let_another_thread_run(phase, details):
        time.sleep(0)

    thresholds = gc.get_threshold()
    gc.callbacks.append(let_another_thread_run)
    gc.set_threshold(5, 10**6)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(read, range(100))) == [[0, 1, 2]] * 100
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.remove(let_another_thread_run)

from dataclasses import replace

import numpy as np
import pytest

from semalign.core.errors import InputError
from semalign.lab.evaluation.outside import read_outside
from semalign.lab.evaluation.protocol import Captions, HeldOut, Protocol
from semalign.lab.evaluation.scoring import Truth
from semalign.lab.methods.tasks import Task

ROWS = np.array([0, 2])
HELD_OUT = HeldOut(ROWS, ROWS, ["1", "2", "3"], dict.fromkeys(["image", "text"], np.ones(3, bool)))
TRUTH = Truth(np.ones((3, 1), bool), np.arange(3))
GOOD = {"id": [3, 1], "image": [[3.0], [1.0]], "text": [[30.0], [10.0]]}
RUN = "1 Q0 3 1 0.9 x\n1 Q0 1 2 -4e-1 x\n3 Q0 1 1 -7 x\n"


def scores_in(path, held_out=HELD_OUT):
    found = read_outside(path, held_out, Protocol(), TRUTH)
    return {task: embedding.scores(slice(None)).tolist() for task, embedding in found.items()}


def saved(folder, arrays):
    np.savez(folder / "mine.npz", **arrays)
    return folder / "mine.npz"


def test_rows_are_matched_by_id(tmp_path):
    arrays = GOOD | {"train": [False, False], "text": [[30.0], [20.0]]}
    assert scores_in(saved(tmp_path, arrays)) == {
        Task.IMAGE_TO_TEXT: [[20, 30], [60, 90]],
        Task.TEXT_TO_IMAGE: [[20, 60], [30, 90]],
    }


def test_a_score_matrix_serves_both_directions_unless_one_has_its_own(tmp_path):
    arrays = {"image_id": [3, 1], "text_id": [1, 2, 3], "scores": [[31, 32, 33], [11, 12, 13]]}
    assert scores_in(saved(tmp_path, arrays)) == {
        Task.IMAGE_TO_TEXT: [[11, 13], [31, 33]],
        Task.TEXT_TO_IMAGE: [[11, 31], [13, 33]],
    }
    arrays |= {"id": [3, 1], "text_to_image_scores": [[1, 2], [3, 4]]}
    assert scores_in(saved(tmp_path, arrays))[Task.TEXT_TO_IMAGE] == [[4, 3], [2, 1]]


def test_captions_go_by_their_picture_and_number(tmp_path):
    held_out = replace(HELD_OUT, captions=Captions(np.array([0, 0, 2]), None))
    arrays = {"id": [1, 3], "caption_id": ["3#0", "1#1", "1#0"], "caption_scores": np.eye(2, 3)}
    found = scores_in(saved(tmp_path, arrays), held_out)
    assert found[Task.IMAGE_TO_CAPTION] == [[0, 0, 1], [0, 1, 0]]
    assert found[Task.CAPTION_TO_IMAGE] == [[0, 0], [0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": [2, 1]}, "lacks 1 of the split's ids, such as '3'"),
        ({"id": [1, 1]}, "'1' more than once"),
        ({"id": np.array(["3", "1"], object)}, "dtype=str"),
        ({"id": [3.0, 1.0]}, "dtype=str"),
        ({"train": [False, True]}, "learned from 1 of this split's queries, such as '1'"),
        ({"train": [3, 1]}, "train should be true or false"),
        ({"text": [[1.0]]}, "a row for each of 2 ids"),
        ({"text": np.eye(2)}, "same columns"),
        ({"text": [[np.nan], [1]]}, "text holds NaN"),
        ({"text": ["a", "b"]}, "matrix of numbers"),
        ({"image_to_image_query": np.eye(2)}, "image_to_image_gallery"),
        ({"scores": np.eye(3)}, r"image by text, \(2, 2\)"),
    ],
)
def test_faults_are_named(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        scores_in(saved(tmp_path, GOOD | change))


def test_a_damaged_file_is_refused_or_read_rightly(tmp_path):
    np.savez_compressed(path := tmp_path / "mine.npz", **GOOD)
    whole, expected, refused = path.read_bytes(), scores_in(path), 0
    for place, byte in enumerate(whole):
        path.write_bytes(whole[:place] + bytes([byte ^ 0x55]) + whole[place + 1 :])
        try:
            assert scores_in(path) == expected
        except InputError:
            refused += 1
    assert refused > len(whole) / 2


@pytest.mark.parametrize("text", [RUN, "\ufeff" + RUN.replace(" ", "\t").replace("\n", "\r\n\n")])
def test_a_run_ranks_by_score_and_what_it_omits_comes_last(tmp_path, text):
    (tmp_path / "text_to_image.mine.run").write_bytes(text.encode())
    assert scores_in(tmp_path) == {Task.TEXT_TO_IMAGE: [[1, 2], [1, 0]]}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("mine.run", RUN, "task in its name"),
        ("text_to_image.run", RUN.replace("0.9", "0,9"), "line 1: the score '0,9'"),
        ("text_to_image.run", RUN.replace("-7", "nan"), "line 3: the score 'nan'"),
        ("text_to_image.run", RUN + "3 0 1 1\n", "line 4 should be QUERY Q0"),
        ("text_to_image.run", RUN + "3 Q0 9 2 0 x\n", "line 4: '9' is none"),
        ("text_to_image.run", RUN + RUN, "line 4: '1' has '3' twice"),
        ("text_to_image.run", RUN.replace("3 Q0", "2 Q0"), "no answer .* query '3'"),
        ("text_to_image.run", "é" + RUN, "UTF-8"),
    ],
)
def test_faults_in_a_run_are_named(tmp_path, name, text, message):
    (tmp_path / name).write_bytes(text.encode("latin-1"))
    with pytest.raises(InputError, match=message):
        scores_in(tmp_path / name)

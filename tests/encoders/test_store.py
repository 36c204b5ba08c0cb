"""The vector store, as `stream` and `transform` use it."""

import hashlib
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from semalign.cli import main
from semalign.encoders.store import Encoded, VectorStore, store_folder
from semalign.lab.features.codebook import Codebook
from semalign.lab.features.visual_words import VisualWords


def digests(paths):
    return [hashlib.sha256(Path(path).read_bytes()).hexdigest() if path else "" for path in paths]


def streamed(encoder, paths, given=None):
    """Each position's vector, the number of pictures encoded, and the faults."""
    batches = list(encoder.stream(paths, given or digests(paths)))
    pairs = [pair for b in batches for pair in zip(b.rows, b.features.values, strict=True)]
    assert len(dict(pairs)) == len(pairs)
    faults = {row: fault for batch in batches for row, fault in batch.faults.items()}
    return dict(pairs), sum(batch.encoded for batch in batches), faults


def test_content_is_encoded_once_under_any_name(visual_words, pictures, tmp_path):
    copy = str(shutil.copy(pictures[0], tmp_path / "renamed.png"))
    vectors, encoded, _ = streamed(visual_words, [pictures[0], "", copy, pictures[1]])
    assert (sorted(vectors), encoded) == ([0, 2, 3], 2)
    again = visual_words.transform([copy, *pictures[1:5]]).values
    np.testing.assert_array_equal(again[:2], [vectors[0], vectors[3]])
    assert streamed(visual_words, pictures)[1] == len(pictures) - 5


def test_stored_vectors_come_first(visual_words, pictures):
    visual_words.transform(pictures[-3:])
    first = next(visual_words.stream(pictures, digests(pictures)))
    assert (first.rows.tolist(), first.encoded) == ([21, 22, 23], 0)


def test_an_interrupted_run_keeps_what_it_gave(visual_words, pictures):
    first = next(visual_words.stream(pictures, digests(pictures)))
    assert 0 < streamed(visual_words, pictures)[1] == len(pictures) - first.encoded


def test_another_encoder_has_its_own_vectors(visual_words, pictures):
    sift, few = visual_words.sift_, pictures[:2]
    others = [
        VisualWords.of(sift, visual_words.codebook_, bands=2),
        VisualWords.of(type(sift)(step=9), visual_words.codebook_),
        VisualWords.of(sift, Codebook(words=32, seed=1).fit(sift.sample(few))),
    ]
    assert [streamed(encoder, few)[1] for encoder in (visual_words, *others)] == [2] * 4


def test_a_changed_picture_is_not_stored_under_its_old_digest(visual_words, pictures, tmp_path):
    changed = str(shutil.copy(pictures[0], tmp_path / "changed.png"))
    before = digests([changed])
    shutil.copy(pictures[1], changed)
    assert streamed(visual_words, [changed], before) == (
        {},
        0,
        {0: f"{changed} changed while it was read: run again"},
    )
    vectors, encoded, faults = streamed(visual_words, [changed, pictures[0]], before * 2)
    assert (list(vectors), encoded, list(faults)) == ([1], 1, [0])


def test_bad_files_are_faults_and_the_rest_is_encoded(visual_words, pictures, tmp_path):
    (tmp_path / "notes.jpg").write_text("not a picture")
    paths = [str(tmp_path / "notes.jpg"), pictures[0], str(tmp_path / "gone.png")]
    vectors, _, faults = streamed(visual_words, paths, [*digests(paths[:2]), "0" * 64])
    assert list(vectors) == [1]
    assert "notes.jpg is not a picture" in faults[0]
    assert "gone.png cannot be opened" in faults[2]


def flip_a_vector(file, vector):
    content = bytearray(file.read_bytes())
    content[content.index(vector.tobytes()) + 1] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize(
    "damage",
    [
        flip_a_vector,
        lambda file, _: file.write_bytes(b"rubbish" * 1000),
        lambda file, _: file.write_bytes(file.read_bytes()[:20_000]),
        lambda file, _: shutil.rmtree(file.parents[1]),
    ],
)
def test_a_damaged_store_costs_only_time(visual_words, pictures, damage):
    before = visual_words.transform(pictures[:3]).values
    damage(*store_folder().iterdir(), before[1])
    np.testing.assert_array_equal(visual_words.transform(pictures[:3]).values, before)
    assert streamed(visual_words, pictures[:3])[1] == 0


def test_a_store_that_cannot_be_written_warns_once(visual_words, pictures, caplog):
    store_folder().parent.mkdir(parents=True)
    store_folder().write_text("a file in the folder's place")
    assert streamed(visual_words, pictures)[1] == len(pictures)
    assert caplog.text.count("costs only time") == 1


WRITER = """
import sys, numpy
from semalign.encoders.store import Encoded, VectorStore
for number in range(int(sys.argv[1]), 200, 2):
    VectorStore("shared").put({str(n): Encoded(numpy.full(9, n)) for n in (number, number // 2)})
"""


def test_two_processes_share_a_store():
    def write(start):
        return subprocess.run([sys.executable, "-c", WRITER, start], capture_output=True).stderr

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(write, "01")) == [b"", b""]
    found = VectorStore("shared").get([str(number) for number in range(2000)])
    assert {int(key): one.vector[0] for key, one in found.items()} == {n: n for n in range(200)}


def test_the_command_shows_the_size_and_empties_only_the_cache(capsys):
    VectorStore("any").put({"key": Encoded(np.ones(50_000))})
    kept = store_folder().parents[1] / "data" / "edits"
    kept.mkdir(parents=True)
    main(["store", "--json"])
    assert json.loads(capsys.readouterr().out)["vectors"]["bytes"] > 200_000
    main(["store", "--empty"])
    assert capsys.readouterr().out.count(" 0.0 MB") == 2
    assert VectorStore("any").get(["key"]) == {}
    assert kept.exists()

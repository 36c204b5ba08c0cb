"""Reading files through an encoder: each content is decoded and encoded once."""

import json
import shutil
from pathlib import Path

import av
import numpy as np
import pytest
import tiny

from semalign.cli import main
from semalign.core.errors import InputError
from semalign.core.home import cache_folder, data_folder
from semalign.encoders.pretrained import pretrained_encoders
from semalign.lab.features.codebook import Codebook
from semalign.lab.features.visual_words import VisualWords
from semalign.media import decoding, thumbnails


@pytest.fixture
def encoder(tiny_model):
    return pretrained_encoders(str(tiny_model))[0]


@pytest.fixture
def decodes(monkeypatch):
    """Gains an entry for each file that is decoded."""
    calls = []
    decode = decoding.MediaFile.decode
    monkeypatch.setattr(
        decoding.MediaFile, "decode", lambda *args: calls.append(args) or decode(*args)
    )
    return calls


def read(encoder, paths, held=()):
    files = list(encoder.read(paths, held))
    assert sorted(file.path for file in files) == sorted(set(paths))
    return {file.path: file for file in files}


def fresh_count(encoder, paths):
    return sum(file.is_fresh for file in read(encoder, paths).values())


def write_video(path, kinds):
    """Three seconds of each drawn picture."""
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", rate=2, width=64, height=64)
        for kind in kinds:
            for _ in range(6):
                container.mux(stream.encode(av.VideoFrame.from_image(tiny.draw(*kind))))
        container.mux(stream.encode())
    return str(path)


def test_content_is_encoded_once_under_any_name(encoder, pictures, tmp_path):
    copy = str(shutil.copy(pictures[0], tmp_path / "copy.png"))
    files = read(encoder, [pictures[0], copy, pictures[1], copy])
    assert sum(file.is_fresh for file in files.values()) == 2
    np.testing.assert_array_equal(files[copy].embedding.vector, files[pictures[0]].embedding.vector)
    assert fresh_count(encoder, pictures) == len(pictures) - 2


def test_one_decode_gives_facts_vector_and_thumbnail(encoder, pictures, tmp_path, decodes):
    path = str(shutil.copy(pictures[0], tmp_path / "first.png"))
    first = read(encoder, [path])[path]
    moved = str(Path(path).rename(tmp_path / "moved.png"))
    again = read(encoder, [moved])[moved]
    assert thumbnails.thumbnail(first.facts.digest, path).startswith(b"\xff\xd8")
    assert len(decodes) == 1
    assert (first.is_fresh, again.is_fresh) == (True, False)
    assert again.facts == first.facts
    for name in ("counts", "codes", "scales", "boxes", "times"):
        stored = getattr(again.embedding.parts, name)
        np.testing.assert_array_equal(stored, getattr(first.embedding.parts, name))


def test_a_vector_that_the_caller_holds_is_not_made_again(encoder, pictures, monkeypatch):
    digests = {file.facts.digest for file in encoder.read(pictures[:3])}
    shutil.rmtree(cache_folder())
    monkeypatch.setattr(type(encoder), "embed", None)
    for _ in range(2):
        files = read(encoder, pictures[:3], held=digests).values()
        assert {file.facts.digest for file in files} == digests
        assert [file.embedding for file in files] == [None] * 3


def test_stored_vectors_come_first_and_videos_last(encoder, pictures, tmp_path):
    video = write_video(tmp_path / "clip.mp4", tiny.KINDS[:1])
    encoder.transform(pictures[2:3])
    order = [file.path for file in encoder.read([video, *pictures[:3]])]
    assert order == [pictures[2], pictures[0], pictures[1], video]


def test_a_videos_parts_are_its_moments(encoder, tmp_path):
    video = write_video(tmp_path / "clip.mp4", [("red", "circle"), ("blue", "bar")])
    vector, parts, _ = encoder.example(video).embedding
    words = encoder.text_half().transform(["red circle", "blue bar"]).values
    red_time, blue_time = parts.times[(words @ parts.vectors().T).argmax(axis=1)]
    assert red_time < 3 <= blue_time
    mean = parts.vectors().mean(axis=0)
    np.testing.assert_allclose(vector, mean / np.linalg.norm(mean), atol=0.01)


def test_an_interrupted_run_keeps_what_it_gave(encoder, pictures):
    next(encoder.read(pictures))
    assert fresh_count(encoder, pictures) == len(pictures) - 1


def test_another_encoder_has_its_own_vectors(visual_words, pictures):
    sift = visual_words.sift_
    few = pictures[:2]
    others = [
        VisualWords.of(sift, visual_words.codebook_, bands=2),
        VisualWords.of(type(sift)(step=9), visual_words.codebook_),
        VisualWords.of(sift, Codebook(words=32, seed=1).fit(sift.sample(few))),
    ]
    assert [fresh_count(encoder, few) for encoder in (visual_words, *others)] == [2] * 4


def test_a_changed_picture_gets_the_vector_of_its_new_content(encoder, pictures, tmp_path):
    changed = str(shutil.copy(pictures[0], tmp_path / "changed.png"))
    before = encoder.transform([changed]).values
    shutil.copy(pictures[1], changed)
    after = encoder.transform([changed, pictures[1], pictures[0]]).values
    np.testing.assert_array_equal(after[0], after[1])
    np.testing.assert_array_equal(after[2], before[0])


def test_bad_files_have_faults_and_the_rest_is_encoded(encoder, pictures, tmp_path):
    notes = tmp_path / "notes.jpg"
    notes.write_text("not a picture")
    gone = str(tmp_path / "gone.png")
    for _ in range(2):
        files = read(encoder, [str(notes), pictures[0], gone])
        assert [path for path, file in files.items() if file.embedding] == [pictures[0]]
        assert "is not a picture" in files[str(notes)].facts.fault
        assert "cannot be opened" in files[gone].facts.fault
    with pytest.raises(InputError, match="the image is not a picture"):
        encoder.example(notes.read_bytes())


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
    damage(*(cache_folder() / "vectors").iterdir(), before[1])
    np.testing.assert_array_equal(visual_words.transform(pictures[:3]).values, before)
    assert fresh_count(visual_words, pictures[:3]) == 0


def test_a_store_that_cannot_be_written_warns_once(visual_words, pictures, caplog):
    (cache_folder() / "vectors").write_text("a file in the folder's place")
    assert fresh_count(visual_words, pictures) == len(pictures)
    assert caplog.text.count("costs only time") == 1


def test_the_command_shows_the_size_and_empties_only_the_cache(encoder, pictures, capsys):
    encoder.transform(pictures)
    kept = data_folder() / "edits"
    kept.mkdir()
    main(["store", "--json"])
    assert json.loads(capsys.readouterr().out)["vectors"]["bytes"] > len(pictures) * 16 * 32
    main(["store", "--empty"])
    assert fresh_count(encoder, pictures) == len(pictures)
    assert kept.exists()

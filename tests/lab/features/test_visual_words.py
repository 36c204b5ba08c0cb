import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms

from semalign.core.errors import InputError
from semalign.encoders.encoder import ImageEncoder, TextEncoder
from semalign.lab.features.sift import DenseSift
from semalign.lab.features.visual_words import VisualWords
from semalign.media.decoding import decode


def test_a_row_is_the_histogram_of_its_words(visual_words, pictures):
    words = visual_words.codebook_.assign(visual_words.sift_.describe(Image.open(pictures[3])))
    features = visual_words.transform(pictures)
    assert features.kind == "histogram"
    np.testing.assert_allclose(features.values[3], [np.mean(words == k) for k in range(32)])


def test_a_row_depends_on_its_image_alone(visual_words, pictures, monkeypatch, empty_store):
    alone = [visual_words.transform([Path(path).read_bytes()]).values[0] for path in pictures]
    for workers in ("1", "3"):
        empty_store()
        monkeypatch.setenv("SEMALIGN_WORKERS", workers)
        np.testing.assert_array_equal(visual_words.transform(pictures).values, alone)


def test_a_colour_profile_leaves_the_words_as_they_are(visual_words, pictures, tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    # Swap the red and green primaries.
    swapped = profile.replace(b"rXYZ", b"_XYZ").replace(b"gXYZ", b"rXYZ").replace(b"_XYZ", b"gXYZ")
    tagged = str(tmp_path / "tagged.png")
    Image.open(pictures[0]).save(tagged, icc_profile=swapped)
    assert decode(tagged).tobytes() != decode(pictures[0]).tobytes()
    np.testing.assert_array_equal(*visual_words.transform([tagged, pictures[0]]).values)


def test_a_picture_that_changes_while_it_is_read_is_not_stored(
    visual_words, pictures, tmp_path, monkeypatch
):
    path = str(shutil.copy(pictures[0], tmp_path / "changing.png"))
    monkeypatch.setattr(DenseSift, "read", lambda *_: decode(shutil.copy(pictures[1], path)))
    with pytest.raises(InputError, match="changed while it was read"):
        visual_words.transform([path])


def test_absent_and_blank_images_keep_their_rows(visual_words, pictures, tmp_path, caplog):
    Image.new("RGB", (50, 50), "teal").save(tmp_path / "wall.png")
    features = visual_words.transform(["", str(tmp_path / "wall.png"), pictures[0]])
    assert features.present.tolist() == [False, True, True]
    np.testing.assert_allclose(features.values.sum(axis=1), [0, 1, 1], atol=1e-6)
    assert "1 of 2 images are blank" in caplog.text
    assert "wall.png" in caplog.text
    assert visual_words.transform([]).values.shape == (0, 32)


def test_an_unreadable_image_is_named(visual_words, pictures, tmp_path):
    (tmp_path / "notes.jpg").write_text("not a picture")
    with pytest.raises(InputError, match=r"notes\.jpg"):
        visual_words.transform([*pictures, str(tmp_path / "notes.jpg")])


def test_a_saved_encoder_gives_the_same_rows(visual_words, pictures, tmp_path, empty_store):
    visual_words.save(tmp_path / "encoder.npz")
    loaded = ImageEncoder.load(tmp_path / "encoder.npz").transform(pictures[:2])
    empty_store()
    np.testing.assert_array_equal(loaded.values, visual_words.transform(pictures[:2]).values)
    with pytest.raises(InputError, match="TextEncoder"):
        TextEncoder.load(tmp_path / "encoder.npz")


def test_bands_tell_where_the_texture_is(visual_words, pictures, tmp_path):
    canvas = Image.new("RGB", (70, 300), "white")
    canvas.paste(Image.open(pictures[0]), (0, 230))
    canvas.save(tmp_path / "low.png")
    banded = VisualWords.of(visual_words.sift_, visual_words.codebook_, bands=3)
    sources = [str(tmp_path / "low.png")]
    whole, top, middle, bottom = banded.transform(sources).values.reshape(4, 32)
    np.testing.assert_allclose(
        [whole, bottom], np.tile(visual_words.transform(sources).values / 2, (2, 1))
    )
    assert top.sum() == middle.sum() == 0


def test_colour_takes_its_share_of_the_row(visual_words, tmp_path):
    flag = Image.new("RGB", (60, 60), "red")
    flag.paste("blue", (0, 0, 20, 60))
    flag.save(tmp_path / "flag.png")
    coloured = VisualWords.of(visual_words.sift_, visual_words.codebook_, colour=0.3)
    words, colours = np.split(coloured.transform([str(tmp_path / "flag.png")]).values[0], [32])
    assert words.sum() == pytest.approx(0.7)
    np.testing.assert_allclose(colours[colours > 0], [0.2, 0.1], rtol=1e-6)

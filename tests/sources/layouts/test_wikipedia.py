import numpy as np
import pytest
from scipy.io import loadmat, savemat

from semalign.core.errors import InputError
from semalign.sources.loading import load_dataset


@pytest.fixture
def folder(tmp_path, draw):
    draw(tmp_path, "images/art/i1.jpg", "images/sport/i2.jpg")
    (tmp_path / "categories.list").write_bytes(b"art\r\nsport\r\n")
    (tmp_path / "trainset_txt_img_cat.list").write_text("t-1.2\ti1\t1\n\n")
    (tmp_path / "testset_txt_img_cat.list").write_text("t-2\ti2\t2\n")
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts/t-1.2.xml").write_text('<d cat="2"><text>R&D &amp; ink&copy</text></d>')
    (tmp_path / "texts/t-2.txt").write_text("A goal\n")
    return tmp_path


def test_texts_are_loose_xml_or_plain(folder):
    assert load_dataset(folder).items.to_numpy().tolist() == [
        ["t-1.2", "images/art/i1.jpg", "R&D & ink&copy", "art", "train"],
        ["t-2", "images/sport/i2.jpg", "A goal", "sport", "test"],
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [("t-2\ti2\t0", "line number of categories"), ("t-9\ti2\t2", "neither .*t-9.xml")],
)
def test_a_bad_pair_is_named_by_row(folder, line, message):
    (folder / "testset_txt_img_cat.list").write_text(line)
    with pytest.raises(InputError, match=f"testset_txt_img_cat.list row 1: .*{message}"):
        load_dataset(folder)


def test_features_must_match_the_lists(folder):
    rows = {"tr": 1, "te": 3}
    matrices = {f"{letter}_{end}": np.ones((rows[end], 4)) for letter in "IT" for end in rows}
    savemat(folder / "raw_features.mat", matrices)
    assert not load_dataset(folder).features
    with pytest.raises(InputError, match=r"list has 1 rows, but raw_features\.mat has 3"):
        load_dataset(folder / "raw_features.mat")


def test_the_published_features(benchmark_data):
    dataset = load_dataset(benchmark_data("wikipedia"))
    stored = loadmat(benchmark_data("feature-files/wiki-class-column.mat"))
    test = (dataset.items["split"] == "test").to_numpy()
    assert (len(dataset), test.sum()) == (2866, 693)
    np.testing.assert_array_equal(dataset.features["text"].values[test], stored["T_te"])
    np.testing.assert_array_equal(dataset.labels[test].argmax(axis=1) + 1, stored["L_te"].ravel())


def test_the_published_raw_files(benchmark_data):
    items = load_dataset(benchmark_data("wikipedia-raw-sample")).items
    assert items["label"].tolist() == ["media", "sport", "geography"]
    assert items["text"][0].startswith("After more than 15 years")
    assert items["text"][0].endswith("The Cherry Orchard.")

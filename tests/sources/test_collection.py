"""A source as pictures, and how a change to it is noticed."""

import pytest

from semalign.media.reading import facts_of
from semalign.sources.loading import list_source, load_dataset, read_collection
from semalign.sources.options import SourceOptions
from semalign.sources.signature import signature

DEFAULTS = SourceOptions()


def test_rows_of_one_picture_add_up(manifest, tmp_path):
    path = manifest(
        "image,text,label,price\n"
        "a.png,One,cat,\n,Alone,,\nphotos/c.png,,,\n"
        f"{tmp_path / 'a.png'},Two,sofa,3\nphotos/../a.png,Two,cat,4\ngone.png,Lost,,\n"
    )
    collection = read_collection(path, DEFAULTS)
    assert [(item.id, item.captions, item.labels, item.columns) for item in collection.items] == [
        ("a.png", ("One", "Two"), ("cat", "sofa"), {"price": "3"}),
        ("row 3", ("Alone",), (), {}),
        ("photos/c.png", (), (), {"folder": "photos"}),
    ]
    assert [problem.where for problem in collection.skipped] == [f"{path} row 7"]
    dataset = load_dataset(path, on_bad_item="skip")
    assert len(dataset) == 5
    assert dataset.pictures().items["text"].tolist() == ["One Two", "Alone", ""]


def test_a_picture_keeps_a_row_in_each_of_its_splits(manifest):
    path = manifest("image,split\na.png,train\na.png,database\nb.png,val\nb.png,train\n")
    assert load_dataset(path).pictures().items["split"].tolist() == ["train", "database", "train"]


USUAL = {
    "image_column": "File",
    "text_columns": ["Notes"],
    "label_column": "Kind",
    "label_separator": ";",
    "image_folder": "photos",
    "encoding": "cp1252",
}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("File,Notes,Kind\nc.png,Café,x;y\n", "cp1252"),
        ("File,text,Kind\nc.png,Café,x;y\n", "utf-8"),
        ("image,text,label\nc.png,Café,x|y\n", "utf-8"),
    ],
)
def test_a_models_options_count_where_they_fit(manifest, text, encoding):
    inventory = list_source(manifest(text, encoding=encoding), DEFAULTS, usual=USUAL)
    (item,) = inventory.collection(facts_of(inventory.paths)).items
    assert (item.captions, item.labels) == (("Café",), ("x", "y"))


@pytest.mark.parametrize("source", ["in", "in/manifest.csv"])
@pytest.mark.parametrize("name", ["in/a.png", "in/manifest.csv", "in/late.png", "out/b.png"])
def test_the_signature_follows_all_that_the_collection_depends_on(tmp_path, draw, source, name):
    draw(tmp_path, "in/a.png", "out/b.png")
    (tmp_path / "in/manifest.csv").write_text("image\na.png\n../out/b.png\nlate.png\n")
    read_collection(source := tmp_path / source, DEFAULTS)
    before = signature(source, DEFAULTS)
    draw(tmp_path, "out/unrelated.png")
    assert signature(source, DEFAULTS) == before != signature(source, SourceOptions(top_classes=2))
    with (tmp_path / name).open("ab") as file:
        file.write(b"\n")
    assert signature(source, DEFAULTS) != before

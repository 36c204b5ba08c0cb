import pytest

from semalign.core.errors import InputError
from semalign.core.files import write_csv
from semalign.sources.loading import load_dataset


def test_options_name_the_columns_and_the_others_are_kept(manifest):
    path = manifest("SKU,File,Title,Notes,Tags,id,Price\n7,c.png,Mug,Blue glaze,a; b,x,1.50\n")
    dataset = load_dataset(
        path,
        id_column="sku",
        image_column="file",
        text_columns=["title", "notes"],
        label_column="tags",
        label_separator=";",
        image_folder="photos",
    )
    assert dataset.items.columns.tolist()[5:] == ["id_", "Price"]
    assert dataset.items.iloc[0].tolist() == [
        "7",
        "c.png",
        "Mug Blue glaze",
        "a|b",
        "",
        "x",
        "1.50",
    ]
    assert dataset.image_paths == [str(path.parent / "photos/c.png")]


def test_a_column_that_was_asked_for_must_exist(manifest):
    with pytest.raises(InputError, match=r"no column 'kind'.*ingest\.label_column"):
        load_dataset(manifest("image,label\na.png,cat\n"), label_column="kind")


def test_texts_under_another_header_are_pointed_out(manifest, caplog):
    load_dataset(manifest("image,notes,label\na.png,A cat,cat\n"))
    assert "if one of notes holds it, set ingest.text_columns" in caplog.text


def test_splits_take_their_usual_names(manifest):
    names = ["Train", "val", "TEST", "database", ""]
    path = manifest("image,split\n" + "".join(f"a.png,{name}\n" for name in names))
    assert load_dataset(path).items["split"].tolist() == ["train", "train", "test", "database", ""]


def test_an_unknown_split_is_refused_unless_the_column_is_ignored(manifest):
    path = manifest("image,split\na.png,fold 2\n")
    with pytest.raises(InputError, match="row 2: its split is 'fold 2'"):
        load_dataset(path)
    assert load_dataset(path, split_column=None).items["split"].tolist() == [""]


def test_a_name_finds_its_file_however_accents_are_stored(manifest, draw, tmp_path):
    draw(tmp_path, "cafe\u0301.png", "né.png")
    dataset = load_dataset(manifest("image\ncafé.png\nne\u0301.png\n"))
    assert dataset.items["id"].tolist() == ["café.png", "né.png"]


def test_a_table_that_was_made_safe_for_spreadsheets_reads_back(tmp_path, draw):
    row = {"id": "@1", "image": "-1.png", "text": "-5 °C", "label": "+size", "note": "=A1"}
    write_csv(draw(tmp_path, "-1.png") / "m.csv", list(row), [row])
    assert load_dataset(tmp_path).items[list(row)].to_dict("records") == [row]


def test_unlisted_pictures_are_reported_or_added(manifest, tmp_path, caplog):
    manifest(f"image,label\na.png,cat\n{tmp_path / 'b.png'},dog\n")
    assert len(load_dataset(tmp_path)) == 2
    assert "(--add-unlisted) would add: photos/c.png\n" in caplog.text
    added = load_dataset(tmp_path, add_unlisted=True).items
    assert added.iloc[2:].to_numpy().tolist() == [["photos/c.png", "photos/c.png", "", "", ""]]


def test_a_folder_is_its_one_manifest_whatever_else_lies_there(manifest, tmp_path):
    manifest("image,label\na.png,cat\n", "pictures.csv")
    manifest("image,label,model_suggestion\nb.png,,dog\n", "suggestions.csv")
    manifest("month,cost\nMay,3\n", "budget.csv")
    manifest("lock", "~$pictures.xlsx")
    assert load_dataset(tmp_path).items["label"].tolist() == ["cat"]


def test_several_manifests_are_named_unless_one_is_called_manifest(manifest, tmp_path):
    manifest("image\na.png\n", "new.csv")
    manifest("image\na.png\n", "old.tsv")
    with pytest.raises(InputError, match=r"several manifests \(new.csv, old.tsv\)"):
        load_dataset(tmp_path)
    manifest("image\nb.png\n")
    assert load_dataset(tmp_path).items["id"].tolist() == ["b.png"]


def test_a_table_with_other_headers_is_not_passed_over(manifest, tmp_path):
    manifest("file,category\na.png,cat\n", "pictures.csv")
    with pytest.raises(InputError, match=r"pictures\.csv has no column 'image'"):
        load_dataset(tmp_path)


def test_pascal_with_all_its_labels(benchmark_data):
    dataset = load_dataset(benchmark_data("pascal-multilabel.csv"))
    assert dataset.labels.shape == (1000, 20)
    assert (dataset.labels.sum(axis=1) > 1).sum() == 492

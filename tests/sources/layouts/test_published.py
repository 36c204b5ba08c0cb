"""Captions as well-known datasets and tools lay them out."""

import json

import pandas as pd
import pytest

from semalign.lab.datasets.checking import check
from semalign.sources.loading import load_dataset
from semalign.sources.options import SourceOptions

CAPTIONS = {"1.png": ["A cat, asleep", 'A "cat"'], "2.png": ["A boat"]}
PAIRS = [(name, text) for name, texts in CAPTIONS.items() for text in texts]
TOKENS = "".join(f"{name}#{number}\t{text}\n" for number, (name, text) in enumerate(PAIRS))


def coco(captions=CAPTIONS, more=()):
    images = [{"id": number, "file_name": name} for number, name in enumerate(captions)]
    notes = [{"image_id": i["id"], "caption": c} for i in images for c in captions[i["file_name"]]]
    return json.dumps({"images": images, "annotations": [*notes, *more]})


def table(*header):
    return pd.DataFrame(PAIRS, columns=header).to_csv(index=False)


FILES = {
    "captions.txt": table("image", "caption"),
    "captions.csv": table("filename", "caption"),
    "pictures/metadata.csv": table("file_name", "text"),
    "pictures/metadata.jsonl": "\n".join(
        json.dumps({"file_name": name, "text": texts}) for name, texts in CAPTIONS.items()
    ),
    "results.csv": "image_name| comment_number| comment\n"
    + "".join(f"{name}| 0| {text}\n" for name, text in PAIRS),
    "results_20130124.token": TOKENS,
    "Flickr8k_text/Flickr8k.token.txt": TOKENS,
    "annotations/captions_val2017.json": coco(),
    "records.json": json.dumps([{"image": name, "caption": text} for name, text in PAIRS]),
    "annotations/train.json": coco(),
    "meta/pictures.csv": table("File Name", "Caption"),
    "pictures/manifest.csv": table("image", "text"),
    "tokens.txt": TOKENS.replace("\t", ","),
    "wrapped.json": json.dumps({"data": [{"image_id": n[0], "caption": t} for n, t in PAIRS]}),
    "by_name.json": json.dumps(CAPTIONS),
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


def captions(source):
    return {row.image: list(row.texts) for row in load_dataset(source).pictures().entries}


@pytest.mark.parametrize("name", FILES)
def test_each_picture_gets_its_captions_and_none_is_lost(tmp_path, draw, name):
    draw(tmp_path / "pictures", *CAPTIONS, "3.png")
    expected = {f"pictures/{image}": texts for image, texts in (CAPTIONS | {"3.png": []}).items()}
    assert captions(write(tmp_path, {name: FILES[name]})) == expected


def test_coco_may_be_named_by_its_file(tmp_path, draw):
    write(draw(tmp_path, "val2017/1.png", "val2017/2.png"), {"annotations/c.json": coco()})
    assert list(captions(tmp_path / "annotations/c.json")) == ["val2017/1.png", "val2017/2.png"]


def test_coco_is_read_for_the_splits_that_were_fetched(tmp_path, draw):
    files = {
        "annotations/captions_train2017.json": coco({"9.png": ["Not here"]}),
        "annotations/captions_val2017.json": coco(more=[{"image_id": 7, "caption": "Whose?"}]),
    }
    found = check(write(draw(tmp_path, "val2017/1.png", "val2017/2.png"), files), SourceOptions())
    assert (found.pictures, found.texts) == (2, 3)
    assert ["image_id 7, which no image has" in problem for problem in found.problems] == [True]
    assert found.cautions[0].endswith("(1): annotations/captions_train2017.json")


def test_karpathys_splits_win_over_the_folders(tmp_path, draw):
    splits = {"1.png": "restval", "2.png": "val", "3.png": "test"}
    images = [
        {"filepath": "val2014", "filename": name, "split": split, "sentences": [{"raw": name}]}
        for name, split in splits.items()
    ]
    write(draw(tmp_path / "val2014", *splits).parent, {"dataset_coco.json": {"images": images}})
    dataset = load_dataset(tmp_path)
    assert dataset.items["split"].tolist() == ["train", "train", "test"]
    assert [entry.split for entry in dataset.entries] == ["train", "validation", "test"]
    assert dataset.items["text"].tolist() == list(splits)


def test_flickr8k_has_its_splits_in_lists(tmp_path, draw):
    files = {
        "Flickr8k.token.txt": TOKENS,
        "Flickr8k.lemma.token.txt": TOKENS,
        "Flickr_8k.trainImages.txt": "1.png\n",
        "Flickr_8k.testImages.txt": "2.png\n",
    }
    found = check(write(draw(tmp_path / "Images", *CAPTIONS).parent, files), SourceOptions())
    assert (found.texts, found.splits, found.cautions) == (3, {"train": 1, "test": 1}, [])


@pytest.mark.parametrize("name", ["{}/metadata.csv", "{}.csv"])
def test_each_split_may_have_its_own_table_and_reuse_names(tmp_path, draw, name):
    for split in ("test", "train"):
        draw(tmp_path, f"{split}/1.png")
        write(tmp_path, {name.format(split): f"id,file_name,label\n0,1.png,in {split}\n"})
    items = load_dataset(tmp_path).items[["image", "label", "split"]].to_numpy().tolist()
    assert items == [["test/1.png", "in test", "test"], ["train/1.png", "in train", "train"]]


def test_class_folders_keep_their_labels_beside_a_file_of_captions(tmp_path, draw):
    write(draw(tmp_path, "cat/1.png", "boat/2.png"), {"captions.txt": TOKENS})
    assert load_dataset(tmp_path).pictures().items["label"].tolist() == ["cat", "boat"]


def test_a_caption_without_its_picture_makes_no_folder_a_class(tmp_path, draw):
    write(draw(tmp_path, "Set/1.png", "Set/2.png"), {"a.token": f"{TOKENS}9.png.1#0\tLost\n"})
    found = check(tmp_path, SourceOptions(min_class_size=1))
    assert (found.classes, ["9.png.1" in problem for problem in found.problems]) == ({}, [True])


def test_rival_tables_in_a_subfolder_are_named_and_spare_the_pictures(tmp_path, draw):
    files = dict.fromkeys(["meta/new.csv", "meta/old.csv"], table("image", "text"))
    found = check(write(draw(tmp_path, *CAPTIONS), files), SourceOptions())
    assert (found.pictures, found.texts, found.problems) == (2, 0, [])
    assert found.cautions[0].endswith("meta/new.csv, meta/old.csv")


def test_yolos_boxes_are_no_caption(tmp_path, draw, caplog):
    write(draw(tmp_path, *CAPTIONS), {"1.txt": "0 0.5 0.5 0.2 0.3\n", "2.txt": "2 boats, 1999"})
    assert captions(tmp_path) == {"1.png": [], "2.png": ["2 boats, 1999"]}
    assert "are passed over (1): 1.txt" in caplog.text


def test_img2datasets_shards(tmp_path, draw):
    for shard in ("00000", "00001"):
        draw(tmp_path, f"{shard}/{shard}0001.jpg")
        pd.DataFrame({"key": [f"{shard}0001"]}).to_parquet(tmp_path / f"{shard}.parquet")
        side = {f"{shard}/{shard}0001.txt": "A", f"{shard}/{shard}0001.json": {"caption": "A"}}
        write(tmp_path, side | {f"{shard}_stats.json": {"count": 1}})
    found = check(tmp_path, SourceOptions(min_class_size=1))
    assert (found.pictures, found.texts, found.classes, found.problems) == (2, 2, {}, [])


@pytest.mark.parametrize(
    ("name", "content"),
    [("captions.json", '{"images": ['), ("captions.json", {"images": [{}], "annotations": []})],
)
def test_a_damaged_file_of_captions_is_a_problem_that_spares_the_pictures(
    tmp_path, draw, name, content
):
    found = check(write(draw(tmp_path, "1.png"), {name: content}), SourceOptions())
    assert (found.pictures, [name in problem for problem in found.problems]) == (1, [True])


def test_a_token_file_may_be_quoted_but_has_two_columns(tmp_path, draw):
    lines = '"1.png#0"\t"A ""cat"""\n1.png#1\t" Big " cat\n1.png#2\tA cat\tchecked\n'
    write(draw(tmp_path, "1.png"), {"captions.token": lines})
    dataset = load_dataset(tmp_path, on_bad_item="skip")
    assert dataset.items["text"].tolist() == ['A "cat"', '" Big " cat']
    assert dataset.skipped[0].where.endswith("row 3")

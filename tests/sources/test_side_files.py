"""Which picture a side file describes, what it says, and when it is not to be read."""

import os

import pytest

from semalign.sources.items import MAX_TEXT_LENGTH
from semalign.sources.loading import load_dataset
from semalign.sources.side_files import CAPTION_SEPARATOR, EXPORT_NAMESPACE


def xmp(caption=None, keywords=None, more=""):
    def listed(name, values):
        items = "".join(f"<rdf:li>{value}</rdf:li>" for value in values)
        return f"<{name}><rdf:Bag>{items}</rdf:Bag></{name}>"

    return (
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description '
        'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:p="http://ns.adobe.com/photoshop/1.0/">'
        + ("" if caption is None else listed("dc:description", [caption]))
        + ("" if keywords is None else listed("dc:subject", keywords))
        + f"{more}</rdf:Description></rdf:RDF>"
    )


def exported(*args):
    return xmp(*args, more=f'<s:Exported xmlns:s="{EXPORT_NAMESPACE}">True</s:Exported>')


def test_a_side_file_of_a_shared_stem_goes_to_the_picture_that_it_names(tmp_path, draw, put, scan):
    draw(tmp_path, "a.jpg", "a.png")
    put({"a.xmp": xmp("A bus", more="<p:SidecarForExtension>JPG</p:SidecarForExtension>")})
    assert scan().captions == {"a.jpg": "A bus", "a.png": ""}


@pytest.mark.parametrize(
    ("name", "content"), [("a.txt", "A bus"), ("a.xmp", xmp("A bus")), ("a.png.json", {"x": 1})]
)
def test_a_side_file_that_is_passed_over_is_named(tmp_path, draw, put, scan, name, content):
    draw(tmp_path, "a.jpg", "a.png")
    put({name: content})
    found = scan()
    assert found.captions == {"a.jpg": "", "a.png": ""}
    assert f"are passed over (1): {name}" in found.notes


def test_names_pair_up_in_any_form_and_the_exact_one_first(tmp_path, draw, put, scan):
    draw(tmp_path, "cafe\u0301.jpg", "IMG.jpg", "img.jpg", "b.JPG")
    if len(os.listdir(tmp_path)) < 4:  # noqa: PTH208
        pytest.skip("this file system does not tell cases apart")
    put({"café.txt": "Coffee", "img.txt": "Small", "B.jpg.TXT": "Boat"})
    assert list(scan().captions.values()) == ["", "Boat", "Coffee", "Small"]


def test_a_cleared_caption_stays_cleared(tmp_path, draw, put, scan):
    draw(tmp_path, "a.jpg", "b.jpg", ImageDescription="Withdrawn")
    put({"a.jpg.xmp": xmp(""), "b.jpg.xmp": xmp(keywords=["bus"])})
    assert scan().captions == {"a.jpg": "", "b.jpg": "Withdrawn"}


GROUPS = {
    "XMP": {"Title": "No", "Description": "The last bus", "Subject": ["bus", 42], "Rating": 4},
    "EXIF": {"DateTimeOriginal": "2016:12:31 18:00:00", "Make": "Acme", "Model": "One"},
    "Composite": {"GPSLatitude": "38 deg 43' 12.00\" N", "GPSLongitude": "9 deg 8' 24.00\" W"},
}
EXIFTOOL = {
    "nested": GROUPS,
    "bare": {name: value for tags in GROUPS.values() for name, value in tags.items()},
    "grouped": {f"{g}:{name}": value for g in GROUPS for name, value in GROUPS[g].items()},
}


@pytest.mark.parametrize("form", EXIFTOOL)
def test_exiftools_json_beside_a_picture(tmp_path, draw, put, scan, form):
    draw(tmp_path, "a.jpg", "a.png")
    put({"a.json": [{"SourceFile": "./a.jpg", **EXIFTOOL[form]}]})
    described, other = scan().items.values()
    assert (described.text, described.labels, other.text) == ("The last bus", ("bus", "42"), "")
    columns = [described.columns[name] for name in ("date", "country", "camera", "rating")]
    assert columns == ["2016-12-31", "Portugal", "Acme One", "4"]


def test_exiftools_json_of_a_whole_folder(tmp_path, draw, put, scan):
    draw(tmp_path, "a.jpg", "b.jpg")
    put({"all.json": [{"SourceFile": "./a.jpg", **EXIFTOOL["bare"]}, {"SourceFile": "./b.jpg"}]})
    item = scan().items["a.jpg"]
    assert (item.text, item.labels) == ("The last bus", ("bus", "42"))
    assert item.columns["date"] == "2016-12-31"


@pytest.mark.parametrize("table", ["", "image,text,label\ncat/a.jpg,One,x\ncat/a.jpg,Two,x\n"])
def test_an_export_comes_back_whole_over_all_else(tmp_path, draw, put, scan, table):
    draw(tmp_path, "cat/a.jpg", "dog/b.jpg")
    labels = ("猫", "unsorted", "black, white", "AC/DC")
    captions = ("Кошка\nспит", "42")
    put({"cat/a.txt": "Old", "cat/a.jpg.xmp": exported(CAPTION_SEPARATOR.join(captions), labels)})
    put({"dog/b.xmp": exported(None, [])} | ({"manifest.csv": table} if table else {}))
    items = scan().items
    assert (items["cat/a.jpg"].captions, items["cat/a.jpg"].labels) == (captions, labels)
    assert items["dog/b.jpg"].labels == ()


def test_another_tools_keywords_do_not_replace_the_folders(tmp_path, draw, put, scan):
    draw(tmp_path, "cat/a.jpg", "dog/b.jpg")
    put({"cat/a.xmp": xmp(keywords=["sofa"])})
    item = scan().items["cat/a.jpg"]
    assert (item.labels, item.columns["keywords"]) == (("cat",), "sofa")


@pytest.mark.parametrize("folder", ["", "cat/"])
def test_a_librarys_table_leaves_the_keywords_and_captions_that_it_does_not_replace(
    tmp_path, draw, put, scan, folder
):
    names = [f"{folder}{stem}.jpg" for stem in "abc"]
    draw(tmp_path, *names, "z.jpg")
    put({f"{name}.xmp": xmp(keywords=["sofa"]) for name in names})
    put({f"{name}.txt": "Own" for name in names})
    put({"captions.csv": f"image,text,label\n{names[0]},,bus\n{names[1]},Typed,\n"})
    items = [scan().items[name] for name in names]
    assert [item.text for item in items] == ["Own", "Typed", "Own"]
    others = [(("cat",), "sofa") if folder else (("sofa",), None)] * 2
    found = [(item.labels, item.columns.get("keywords")) for item in items]
    assert found == [(("bus",), "sofa"), *others]


@pytest.mark.parametrize("name", ["a.txt", "manifest.csv"])
def test_an_oversized_caption_costs_that_text_and_not_the_picture(tmp_path, draw, put, name):
    draw(tmp_path, "a.png")
    start = "image,text\na.png," if name == "manifest.csv" else ""
    put({name: start + "a" * (MAX_TEXT_LENGTH + 1)})
    dataset = load_dataset(tmp_path)
    assert dataset.items[["id", "text"]].to_numpy().tolist() == [["a.png", ""]]
    assert "longer than the limit of 1,000,000 characters" in dataset.notes[0]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes here")
@pytest.mark.parametrize(
    "name", ["a.txt", "a.json", "a.xmp", "b.txt", "b.csv", "b.npz", "b.jpg", "a.mov", "CREDIT.txt"]
)
def test_a_named_pipe_is_never_opened(tmp_path, draw, scan, name):
    draw(tmp_path, "a.jpg")
    os.mkfifo(tmp_path / name)
    assert scan().captions == {"a.jpg": ""}

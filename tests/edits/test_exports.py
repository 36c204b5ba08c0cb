"""Taking edits elsewhere: the manifest, and XMP side files."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from edits.library import captions, items, label, photo

from semalign.search import editing
from semalign.search.xmp import side_files

LABELS = ["猫", "AC/DC", "<b> & “co”", "قطة"]
CAPTIONS = ("Μάνγκο on the sofa 🐈", "Two\n\nparagraphs")
THEIRS = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
    xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/"
    xmlns:darktable="http://darktable.sf.net/" xmp:Rating="4" darktable:note="a&#10;b">
   <!-- mine -->
   <dc:subject><rdf:Bag><rdf:li>Dog</rdf:li><rdf:li>Sofa</rdf:li></rdf:Bag></dc:subject>
   <lr:hierarchicalSubject><rdf:Bag>
    <rdf:li>Animals|Dog</rdf:li><rdf:li>Home|Sofa</rdf:li>
   </rdf:Bag></lr:hierarchicalSubject>
   <dc:description><rdf:Alt>
    <rdf:li xml:lang="x-default">A dog</rdf:li><rdf:li xml:lang="de">Auf dem Sofa</rdf:li>
   </rdf:Alt></dc:description>
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>"""


@pytest.fixture
def edited(scan):
    photo("photos/a.jpg", 1)
    photo("photos/b.jpg", 2)
    for name in LABELS:
        label(scan(), ["a.jpg"], name)
    for caption in CAPTIONS:
        editing.edit(scan(), "tab", ["a.jpg"], "caption", caption)
    editing.edit(scan(), "tab", ["b.jpg"], "reject", "dog")


def files_in(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_an_export_never_replaces_that_of_another_source(edited, scan, run):
    photo("other/a.jpg", 3)
    label(scan("other"), ["a.jpg"], "bus")
    for form, out in [("manifest", "out/edited.csv"), ("xmp", "out")]:
        for _ in range(2):
            run("export", form, "--in", "photos", "--out", out)
        before = files_in("out")
        run("export", form, "--in", "other", "--out", out, status=1)
        assert files_in("out") == before
        assert (
            "would change the source"
            in run("export", form, "--in", "photos", "--out", f"photos/{out}", status=1).err
        )


def test_exiftool_reads_labels_and_captions_in_any_script(edited, run):
    if not shutil.which("exiftool"):
        pytest.skip("needs ExifTool")
    run("export", "xmp", "--in", "photos", "--out", "out")
    assert list(files_in("out")) == ["a.jpg.xmp"]
    [tags] = json.loads(subprocess.check_output(["exiftool", "-json", "out/a.jpg.xmp"]))
    assert tags["Subject"] == LABELS
    assert all(caption in tags["Description"] for caption in CAPTIONS)


def test_a_fresh_index_has_it_all_and_a_second_export_changes_nothing(
    edited, scan, run, monkeypatch
):
    pictures = files_in("photos")
    assert "1 written" in run("export", "xmp", "--in", "photos", "--beside").out
    exported = files_in("photos")
    assert exported.items() > pictures.items()
    assert "0 written, 1 unchanged" in run("export", "xmp", "--in", "photos", "--beside").out
    assert files_in("photos") == exported
    monkeypatch.setenv("SEMALIGN_HOME", "another home")
    index = scan()
    assert [list(item.labels) for item in items(index)] == [LABELS, []]
    assert captions(index) == {"a.jpg": CAPTIONS}


@pytest.mark.parametrize("name", ["a.xmp", "a.jpg.xmp"])
@pytest.mark.parametrize("flags", [["--beside"], ["--out", "out"]])
def test_all_else_in_a_side_file_stays(scan, run, name, flags):
    photo("photos/a.jpg", 1)
    Path("photos", name).write_text(THEIRS, encoding="utf-8")
    label(scan(), ["a.jpg"], "Cat")
    editing.edit(scan(), "tab", ["a.jpg"], "remove", "Dog")
    editing.edit(scan(), "tab", ["a.jpg"], "caption", "A cat", "A dog")
    run("export", "xmp", "--in", "photos", *flags)
    text = Path("out" if "out" in flags else "photos", name).read_text(encoding="utf-8")
    kept = [
        'xmp:Rating="4"',
        'note="a&#10;b"',
        "<!-- mine -->",
        "Home|Sofa",
        "Auf dem Sofa",
        "xpacket end",
    ]
    assert [part for part in kept if part not in text] == []
    assert (text.count(">Cat<"), text.count("A cat"), text.lower().count("dog")) == (2, 1, 0)
    assert "0 written" in run("export", "xmp", "--in", "photos", *flags).out


def test_an_undone_label_leaves_the_next_export(edited, scan, run):
    label(scan(), ["a.jpg"], "mistake")
    label(scan(), ["b.jpg"], "mistake")
    run("export", "xmp", "--in", "photos", "--out", "out")
    for _ in range(2):
        editing.undo(scan(), "tab")
    run("export", "xmp", "--in", "photos", "--out", "out")
    assert not any(b"mistake" in content for content in files_in("out").values())


@pytest.mark.parametrize("content", ["my notes", "<html/>", None])
def test_a_side_file_that_is_no_xmp_is_named_and_left_alone(edited, run, caplog, content):
    path = Path("photos/a.jpg.xmp")
    if content is None:
        Path("elsewhere.xmp").write_text(THEIRS, encoding="utf-8")
        path.symlink_to("../elsewhere.xmp")
    else:
        path.write_text(content)
    before = files_in("photos")
    run("export", "xmp", "--in", "photos", "--beside", status=1)
    assert f"skipped {path.absolute()}" in caplog.text
    assert files_in("photos") == before


def test_the_side_files_of_several_sources_do_not_clash(edited, scan):
    photo("other/trip/a.jpg", 3)
    label(scan("other"), ["trip/a.jpg"], "bus")
    files = dict(side_files(scan("photos", "other"), range(3)))
    assert list(files) == ["photos/a.jpg.xmp", "other/trip/a.jpg.xmp"]
    assert b">bus<" in files["other/trip/a.jpg.xmp"]


@pytest.mark.parametrize("is_calibrated", [True, False])
def test_a_manifest_of_guesses_says_if_they_are_uncalibrated(
    scan, run, monkeypatch, caplog, tiny_model, is_calibrated
):
    photo("photos/a.jpg", 1)
    scan()
    if is_calibrated:
        monkeypatch.setattr("semalign.search.judge.CALIBRATED_MODELS", [str(tiny_model)])
    run("label", "photos", "--classes", "cross", "--out", "out.csv", "--manifest", "sure.csv")
    assert ("0.9 does not mean 90% right" in caplog.text) != is_calibrated

"""A table may name its pictures as other programs do, where just one reading finds them."""

import pytest

from semalign.core.errors import InputError
from semalign.core.files import write_csv
from semalign.sources.loading import load_dataset

FILES = ["pics/x/a b.png", "pics/x/007.png"]


def read(folder, *names, **options):
    write_csv(folder / "manifest.csv", ["image"], ({"image": name} for name in names))
    return load_dataset(folder, **options).items["image"].tolist()


@pytest.mark.parametrize(
    "form",
    [
        "{stem}",
        "{name}",
        "x/{name}",
        "pics/x/{stem}",
        "PICS/X/{stem}.PNG",
        "/pics/x/{name}",
        "shop/pics/x/{name}",
        "/content/drive/MyDrive/pics/x/{name}",
        r'"D:\Old\{name}"',
        "file:///C:/Users/me/pics/x/{quoted}",
        "file://{root}/pics/x/{quoted}",
        "pics/x/{quoted}",
        "pics/x/{name}#3",
        "https://example.invalid/media/{quoted}?w=200",
        "/data/local-files/?d=pics/x/{quoted}",
        "/data/upload/1/0a1b2c3d-{name}",
        "{name} (https://example.invalid/1)",
        '<img src="{name}" />',
        "![a cat](pics/x/{quoted})",
        "pics%5Cx%5C{quoted}",
        "['pics/x/{name}']",
        "PosixPath('pics/x/{name}')",
        "{{'bytes': None, 'path': 'pics/x/{name}'}}",
        '=HYPERLINK("pics/x/{name}", "Show")',
        "pics/x/{stem}.NEF",
    ],
)
def test_one_reading_finds_the_files(tmp_path, draw, form):
    draw(tmp_path, *FILES)
    names = [
        form.format(root=tmp_path, stem=stem, name=f"{stem}.png", quoted=f"{quoted}.png")
        for stem, quoted in (("a b", "a%20b"), ("007", "007"))
    ]
    assert [tmp_path / image for image in read(tmp_path, *names)] == [tmp_path / f for f in FILES]


def test_a_number_may_have_lost_its_zeros(tmp_path, draw):
    assert read(draw(tmp_path, *FILES), "7") == ["pics/x/007.png"]
    assert read(draw(tmp_path, "COCO_val2014_0042.png"), "42") == ["COCO_val2014_0042.png"]


def test_bare_names_may_lie_in_many_folders_or_in_the_one_that_has_them_all(tmp_path, draw):
    draw(tmp_path, "cat/1.png", "dog/2.png", "dog/3.png", "thumbs/3.png")
    assert read(tmp_path, "1", "2") == ["cat/1.png", "dog/2.png"]
    assert read(tmp_path, "2", "3") == ["dog/2.png", "dog/3.png"]


@pytest.mark.parametrize(
    ("files", "names", "message"),
    [
        (["big/1.png", "small/1.png"], ["1.png"], "could mean big/1.png, small/1.png"),
        (["1.jpg", "1.png"], ["1"], "could mean 1.jpg, 1.png"),
        (["1.png", "2.png"], ["1.jpg", "2.png"], "did you mean '1.png'"),
        (["1.png", "2.png"], ["['1.png', '2.png']"], "the path of one file"),
        (["1.png"], ["cat/1.png", "dog/1.png"], "there is no file"),
        (["cat/2.png", "dog/1.png"], ["cat/1.png", "cat/2.png"], "did you mean 'dog/1.png'"),
        (["a/cat/2.png", "a/cat/3.png", "a/dog/1.png"], ["cat/1", "cat/2", "cat/3"], "no file"),
    ],
)
def test_a_doubt_is_never_settled_by_a_guess(tmp_path, draw, files, names, message):
    with pytest.raises(InputError, match=f"row 2: .*{message}"):
        read(draw(tmp_path, *files), *names)

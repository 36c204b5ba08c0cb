"""Damaged and oversized files of every kind give a message, and are never held whole."""

import json
import random
import tracemalloc
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from scipy.io import savemat

from semalign.lab.datasets.checking import check
from semalign.sources.options import SourceOptions
from semalign.sources.text import MAX_TEXT_BYTES

FRAME = pd.DataFrame({"image": ["a.png"], "text": ["Café"], "taken": [pd.Timestamp(2020, 1, 1)]})
MATRICES = {"I": np.eye(6, 3) + 1, "T": np.eye(6, 4) + 1, "L": np.arange(6) % 2}
COCO = {"images": [{"id": 1, "file_name": "a.png"}], "annotations": [{"image_id": 1}]}


def save_hdf5(path):
    with h5py.File(path, "w") as file:
        file.update(MATRICES)


def save_parts(path):
    np.save(path.with_name("I.npy"), MATRICES["I"])
    sparse.save_npz(path.with_name("T.npz"), sparse.csr_array(MATRICES["T"]), compressed=False)


def save_picture(path):
    (exif := Image.Exif())[270] = "A caption"
    Image.linear_gradient("L").resize((24, 16)).convert("RGB").save(path, exif=exif.tobytes())


WRITERS = {
    "manifest.xlsx": FRAME.to_excel,
    "manifest.parquet": FRAME.to_parquet,
    "manifest.csv": FRAME.to_csv,
    "captions.json": lambda path: path.write_text(json.dumps(COCO)),
    "a.xmp": lambda path: path.write_text('<?xml version="1.0" encoding="utf-8"?><x a="b"/>'),
    "f.npz": lambda path: np.savez_compressed(path, **MATRICES),
    "f.mat": lambda path: savemat(path, MATRICES),
    "g.mat": save_hdf5,
    "I.npy": save_parts,
    "T.npz": save_parts,
    **{f"b.{suffix}": save_picture for suffix in ("jpg", "png", "webp", "tif", "bmp", "gif")},
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_header_gives_no_traceback(tmp_path, draw, name):
    WRITERS[name](path := draw(tmp_path, "a.png") / name)
    whole, rng = path.read_bytes(), random.Random(0)
    assert check(tmp_path, SourceOptions()).problems == []
    noticed = 0
    for _ in range(6):
        start = rng.choice([rng.randrange(min(len(whole), 128)), len(whole) - rng.randint(5, 40)])
        for content in (whole[:start], whole[:start] + rng.randbytes(4) + whole[start + 4 :]):
            path.write_bytes(content)
            found = check(tmp_path, SourceOptions())
            noticed += any(name in message for message in found.problems + found.cautions)
    assert noticed


def test_sparse_indices_out_of_range_are_refused(tmp_path):
    save_parts(tmp_path / "T.npz")
    parts = dict(np.load(tmp_path / "T.npz"))
    np.savez(tmp_path / "T.npz", **parts | {"indices": parts["indices"] + 10**6})
    assert "T.npz cannot be read" in check(tmp_path, SourceOptions()).problems[0]


def save_sheet(path, text):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", f"<t>{text}</t>")


OVERSIZED = {
    "manifest.csv": lambda path, text: path.write_text(f"image,text\na.png,{text}"),
    "manifest.tsv": lambda path, text: path.write_text(
        'image\ttext\na.png\t"' + f"{text[:100_000]}\n" * (len(text) // 100_000) + '"'
    ),
    "manifest.jsonl": lambda path, text: path.write_text(f'{{"text": "{text}"}}'),
    "captions.json": lambda path, text: path.write_text(f'{{"a.png": "{text}"}}'),
    "caption.json": lambda path, text: path.write_text(json.dumps(text.replace("aaaa", 'aaa"'))),
    **dict.fromkeys(("a.txt", "a.json", "a.png.xmp"), lambda path, text: path.write_text(text)),
    "manifest.xlsx": save_sheet,
    "manifest.parquet": lambda path, text: pd.DataFrame({"text": [text]}).to_parquet(path),
}


@pytest.mark.parametrize("name", OVERSIZED)
def test_a_vast_cell_is_refused_unread(tmp_path, draw, name):
    size = 11 * MAX_TEXT_BYTES
    OVERSIZED[name](path := draw(tmp_path, "a.png") / name, "a" * size)
    tracemalloc.start()
    report = check(tmp_path, SourceOptions())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    path.unlink()
    assert "limit of 1,000,000 characters" in (report.problems + report.cautions)[0]
    assert peak < size

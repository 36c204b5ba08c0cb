"""The time and memory that oversized files cost: python -m benchmarks.oversized"""

import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import publish

CELL_MEGABYTES = 200
OPENINGS = {
    "manifest.csv": "image,text\na.png,",
    "manifest.jsonl": '{"image": "a.png", "text": "',
    "captions.json": '{"a.png": "',
}
# In a process of its own, since a child's peak memory starts at that of its parent.
WRITE_OTHERS = f"""
import pandas, xlsxwriter
from PIL import Image, PngImagePlugin
Image.new("L", (8, 8)).save("a.png")
Image.new("1", (20_000, 20_000)).save("vast.png")
text = PngImagePlugin.PngInfo()
text.add_text("Description", "a " * 30_000_000)
Image.new("L", (8, 8)).save("text.png", pnginfo=text)
for name in ("vast", "text"):
    open(f"{{name}}.csv", "w").write(f"image\\n{{name}}.png")
pandas.DataFrame({{"text": ["a" * {CELL_MEGABYTES} * 10**6]}}).to_parquet("manifest.parquet")
with xlsxwriter.Workbook("far.xlsx") as book:
    sheet = book.add_worksheet()
    sheet.write_column("A1", ["image", "a.png"])
    sheet.write_blank("Z1048576", None, book.add_format({{"bold": True}}))
"""


def oversized(folder: Path) -> Iterator[list[str]]:
    """Write each file, and give its row of the table."""
    subprocess.run([sys.executable, "-c", WRITE_OTHERS], cwd=folder, check=True)
    text = [b"a" * 10**6] * CELL_MEGABYTES
    for name, opening in OPENINGS.items():
        with (folder / name).open("wb") as file:
            file.writelines([opening.encode(), *text, b'"}' * (name != "manifest.csv")])
    with (
        zipfile.ZipFile(folder / "manifest.xlsx", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("xl/sharedStrings.xml", "w") as file,
    ):
        file.writelines([b"<sst><si><t>", *text, b"</t></si></sst>"])
    for name in (*OPENINGS, "manifest.parquet", "manifest.xlsx"):
        yield [f"A cell of {CELL_MEGABYTES} MB in `{Path(name).suffix}`", *check(folder, name)]
    yield ["A picture of 400 million pixels", *check(folder, "vast.csv")]
    yield ["A PNG with 60 MB of text", *check(folder, "text.csv")]
    yield ["A workbook with a style on Z1048576", *check(folder, "far.xlsx")]


def check(folder: Path, name: str) -> list[str]:
    """What `semalign check` makes of a source, and its processor seconds and megabytes."""
    quiet = subprocess.DEVNULL
    command = [Path(sys.executable).with_name("semalign"), "check", name]
    process = subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    outcome = "refused" if status else "read"
    return [outcome, f"{usage.ru_utime + usage.ru_stime:.1f}", f"{usage.ru_maxrss / 1000:.0f}"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rows = list(oversized(Path(scratch)))
    publish("performance.md", "oversized", ["Source", "Outcome", "CPU seconds", "MB"], rows)

"""Reading an index of format 1, which was one file. Nothing is written or encoded."""

from pathlib import Path

from semalign.core.errors import InputError
from semalign.core.features import MODALITIES, Features
from semalign.core.files import read_tree
from semalign.index.header import Header
from semalign.index.rows import items_of
from semalign.index.segments.layout import Layout
from semalign.index.segments.segment import Segment

OLD_FILE = "index.npz"


def read_format_1(folder: Path) -> tuple[Header, Layout]:
    tree = read_tree(folder / OLD_FILE)
    try:
        items = items_of(dict(tree["table"]), path=tree["image_paths"], digest=tree["digests"])
        features = (Features(**tree[modality]["features"]) for modality in MODALITIES)
        fields = {name: tree[name] for name in ("root", "model", "fingerprints", "credit")}
        return Header(format=1, source=tree["root"], **fields), Layout.of(
            Segment.of(items, *features)
        )
    except (LookupError, TypeError, ValueError):
        raise InputError(f"{folder / OLD_FILE} is damaged, or does not hold an index") from None

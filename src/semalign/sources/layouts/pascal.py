"""Pascal Sentences: `<class>/<id>.jpg`, and an `index.html` with a table of captions for each."""

import html
import re

from semalign.sources.listing import Entry, Listing
from semalign.sources.source import Source
from semalign.sources.tree import Tree

INDEX = "index.html"
_ITEM = re.compile(
    r'<img src="([^"/]+/[^"/]+)"\s*/?>\s*</td>\s*<td>\s*<table>(.*?)</table>', re.DOTALL | re.I
)
_CAPTION = re.compile(r"<td>(.*?)</td>", re.DOTALL | re.I)


def read(source: Source) -> Listing | None:
    index = source.path / INDEX if source.path.is_dir() else source.path
    if index.name != INDEX or not index.is_file():
        return None
    entries = entries_in(index.read_bytes(), str(index))
    return Listing(entries, Tree(index.parent)) if entries else None


def entries_in(page: bytes, index: str) -> list[Entry]:
    return [
        Entry(
            where=f"{index} item {number}",
            id=image,
            image=image,
            texts=[" ".join(html.unescape(text).split()) for text in _CAPTION.findall(captions)],
            labels=[image.partition("/")[0]],
        )
        for number, (image, captions) in enumerate(_ITEM.findall(page.decode(errors="replace")), 1)
    ]

"""Pascal Sentences: `<class>/<id>.jpg`, and an `index.html` with a table of captions for each."""

import html
import re

from semalign.sources.context import SourceContext
from semalign.sources.entries import Entry, Listing
from semalign.sources.layouts.folders import PictureFolder
from semalign.sources.tree import FileTree

INDEX = "index.html"
_PICTURE_AND_TABLE = re.compile(
    r'<img src="([^"/]+/[^"/]+)"\s*/?>\s*</td>\s*<td>\s*<table>(.*?)</table>', re.DOTALL | re.I
)
_CAPTION = re.compile(r"<td>(.*?)</td>", re.DOTALL | re.I)


def read(context: SourceContext) -> Listing | None:
    """An entry for each picture, if the source is or holds such a page."""
    index = context.path / INDEX if context.path.is_dir() else context.path
    if index.name != INDEX or not index.is_file():
        return None
    entries = entries_in(index.read_bytes(), str(index))
    if not entries:
        return None
    tree = FileTree(index.parent)
    entries = PictureFolder(context, tree).described(entries)
    context.note_all("links lead out of the source", tree.links_out)
    return Listing(entries, tree)


def entries_in(page: bytes, where: str) -> list[Entry]:
    """The pictures that the page shows, each with its captions, and its folder as its label."""
    tables = _PICTURE_AND_TABLE.findall(page.decode(errors="replace"))
    return [
        Entry(
            where=f"{where} item {number}",
            id=image,
            image=image,
            texts=[" ".join(html.unescape(text).split()) for text in _CAPTION.findall(captions)],
            labels=[image.partition("/")[0]],
        )
        for number, (image, captions) in enumerate(tables, 1)
    ]

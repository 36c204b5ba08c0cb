"""Thumbnails and originals, which are served by an item's id and never by a path."""

import hashlib
import logging
import os
from asyncio import wrap_future
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import FileResponse

from semalign.core.errors import InputError
from semalign.core.files import replacing
from semalign.core.home import cache_folder
from semalign.index.index import Index
from semalign.media.decoding import opened, thumbnail
from semalign.media.facts import stamp_of
from semalign.sources.items import Item
from semalign.web.session import Latest

SIDE, LARGE_SIDE = 384, 2048
FOR_GOOD = {"Cache-Control": "private, max-age=31536000, immutable"}
INERT = {"Content-Security-Policy": "default-src 'none'; sandbox"}

Id = Annotated[str, Query(alias="id")]

router = APIRouter()
_decoders = ThreadPoolExecutor(min(4, os.cpu_count() or 1))  # A screenful must not starve a search.


def addresses(item: Item, lasting: bool = True) -> dict[str, str | None]:
    """Those of its pictures. Lasting ones change with the file, so a browser may keep them."""
    query = urlencode({"id": item.id}) + (f"&v={item.digest[:12]}" if lasting else "")
    return {name: f"/api/{name}?{query}" if item.path else None for name in ("image", "original")}


@router.get("/image")
async def image(index: Latest, item_id: Id, v: str = "", large: bool = False) -> Response:
    def make() -> bytes:
        with _file(index, item_id) as path:
            return thumbnail(path, LARGE_SIDE) if large else _kept_thumbnail(path)

    content = await wrap_future(_decoders.submit(make))
    return Response(content, media_type="image/jpeg", headers=FOR_GOOD if v else {})


@router.get("/original")
def original(index: Latest, item_id: Id, v: str = "") -> Response:
    """Its type is what its content says, and it is a picture's whatever the file is called."""
    with _file(index, item_id) as path, opened(path) as picture:
        kind = "jpeg" if picture.format == "MPO" else str(picture.format).lower()
    headers = INERT | (FOR_GOOD if v else {})
    return FileResponse(
        path, 200, headers, f"image/{kind}", filename=path.name, content_disposition_type="inline"
    )


@contextmanager
def _file(index: Index, item_id: str) -> Iterator[Path]:
    try:
        (item,) = index.catalogue.items([index.catalogue.row(item_id)])
        if item.path:
            yield Path(item.path)
            return
    except (InputError, OSError) as error:
        logging.getLogger(__name__).warning("%s", error)
    raise HTTPException(404, f"the index has no readable picture with the id {item_id!r}")


def _kept_thumbnail(path: Path) -> bytes:
    name = hashlib.sha256(os.fsencode(f"{path} {stamp_of(path.stat())} {SIDE}")).hexdigest()
    kept = cache_folder() / "thumbnails" / name[:2] / f"{name[2:32]}.jpg"
    with suppress(OSError):
        return kept.read_bytes()
    content = thumbnail(path, SIDE)
    with suppress(OSError), replacing(kept) as temporary:
        temporary.write_bytes(content)
    return content

"""Thumbnails, originals and video, which are served by an item's id and never by a path.

A file is served only while it has the content that was indexed, so a link or another picture that
has taken its place never shows under its id.
"""

import os
from asyncio import wrap_future
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import FileResponse, StreamingResponse
from starlette.background import BackgroundTask

from semalign.core.errors import InputError
from semalign.core.terminal import plain_message
from semalign.index.index import Index
from semalign.media.decoding import decode, jpeg_of, media_type
from semalign.media.facts import facts_by_digest
from semalign.media.playback import transcode
from semalign.media.thumbnails import thumbnail
from semalign.sources.items import Item
from semalign.sources.originals import open_original
from semalign.sources.text import valid_unicode
from semalign.web.references import id_in, require_rows
from semalign.web.session import Latest

LARGE_SIDE = 2048
FOR_GOOD = {"Cache-Control": "private, max-age=31536000, immutable"}
INERT = {"Content-Security-Policy": "default-src 'none'; media-src 'self'; sandbox"}

Id = Annotated[str, Query(alias="id")]
Seconds = Annotated[float | None, Query(ge=0, allow_inf_nan=False)]

router = APIRouter()
_decoders = ThreadPoolExecutor(min(4, os.cpu_count() or 1))  # A screenful must not starve a search.


@router.get("/image")
async def image(latest: Latest, name: Id, large: bool = False, time: Seconds = None) -> Response:
    """A JPEG of the picture, or of a moment of the video."""

    def make() -> bytes:
        with _item(latest.index, name) as item:
            if not large:
                return thumbnail(item.digest, item.path, time)
            open_original(item).close()
            return jpeg_of(decode(item.path, LARGE_SIDE, time))

    content = await wrap_future(_decoders.submit(make))
    return Response(content, media_type="image/jpeg", headers=_caching(name))


@router.get("/original")
def original(latest: Latest, name: Id) -> Response:
    """The file, with the type that its content has, whatever it is called."""
    with _item(latest.index, name) as item:
        facts = facts_by_digest([item.digest]).get(item.digest)
        kind = facts.media_type if facts else media_type(item.path)
        file = open_original(item)
    # Send the very file that was checked. On Windows an open file cannot be replaced.
    return FileResponse(
        f"/dev/fd/{file.fileno()}" if os.name == "posix" else item.path,
        background=BackgroundTask(file.close),
        headers=INERT | _caching(name),
        media_type=kind,
        filename=valid_unicode(Path(item.path).name),
        content_disposition_type="inline",
    )


@router.get("/playback")
def playback(latest: Latest, name: Id, start: Seconds = None) -> Response:
    """A video from `start` on, converted to WebM while it is sent."""
    with _item(latest.index, name) as item:
        open_original(item).close()
        if item.kind != "video":
            raise InputError(f"{item.id} is not a video")
    return StreamingResponse(transcode(item.path, start or 0), media_type="video/webm")


@contextmanager
def _item(index: Index, name: str) -> Iterator[Item]:
    """The item of an id. If it has no file, or reading that fails, the answer is 404."""
    try:
        [item] = index.catalogue.items(require_rows(index.catalogue, [name], any_twin=True))
        if not item.path:
            raise InputError(f"{item.id} has no picture")
        yield item
    except (InputError, OSError) as error:
        raise HTTPException(404, valid_unicode(plain_message(error))) from None


def _caching(name: str) -> dict[str, str]:
    """A reference names its content, so what it gives never changes."""
    return {} if name == id_in(name) else FOR_GOOD

"""Pictures to search by. They wait on disk and are decoded in turn, which bounds the memory."""

from asyncio import wrap_future
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from tempfile import TemporaryFile
from typing import NamedTuple, TypeVar

from fastapi import APIRouter, Request, Response

from semalign.core.errors import InputError
from semalign.media.decoding import decode, jpeg_of
from semalign.search.query import Example
from semalign.web.recent import Recent
from semalign.web.session import Served

PREVIEW_SIDE = 96
KEPT_BYTES = 2**20
KEPT_SIDE = 1024

T = TypeVar("T")

router = APIRouter()
_decoder = ThreadPoolExecutor(1)


class Upload(NamedTuple):
    """An encoded picture, and a small JPEG of it."""

    example: Example
    preview: bytes


UPLOADS: Recent[Upload] = Recent(200, "the server no longer has your picture: drop it again")


@router.post("/uploads")
async def upload(request: Request, session: Served) -> dict[str, str]:
    """Keep the picture in the body for later queries."""

    def read(picture: bytes) -> Upload:
        example = session.latest().searcher.example(picture)
        if len(picture) > KEPT_BYTES:  # Its copies are also told by a smaller picture.
            smaller = example.file._replace(file=jpeg_of(decode(picture, KEPT_SIDE)))
            example = replace(example, file=smaller)
        return Upload(example, jpeg_of(decode(picture, PREVIEW_SIDE)))

    return {"upload": UPLOADS.add(await received(request, read))}


@router.get("/uploads/{key}")
def preview(key: str) -> Response:
    """A small JPEG of an uploaded picture."""
    return Response(UPLOADS[key].preview, media_type="image/jpeg")


async def received(request: Request, read: Callable[[bytes], T]) -> T:
    """What `read` makes of the picture that is the request's body."""
    with TemporaryFile() as file:
        async for chunk in request.stream():
            file.write(chunk)
        if not file.tell():
            raise InputError("the query is empty: give a picture")
        file.seek(0)
        return await wrap_future(_decoder.submit(lambda: read(file.read())))

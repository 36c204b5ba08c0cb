"""Pictures to search by. They wait on disk and are decoded in turn, which bounds the memory."""

from asyncio import wrap_future
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryFile
from typing import NamedTuple, TypeVar

from fastapi import APIRouter, HTTPException, Request, Response

from semalign.core.errors import InputError
from semalign.media.decoding import MAX_UPLOAD_BYTES, thumbnail
from semalign.search.records import Example
from semalign.web.recent import Recent
from semalign.web.session import Served

PREVIEW_SIDE = 96

T = TypeVar("T")

router = APIRouter()
_decoder = ThreadPoolExecutor(1)


class Upload(NamedTuple):
    example: Example
    preview: bytes


UPLOADS: Recent[Upload] = Recent(200, "the server no longer has your picture: drop it again")


@router.post("/uploads")
async def upload(request: Request, session: Served) -> dict[str, str]:
    def read(picture: bytes) -> Upload:
        return Upload(session.latest().example(picture), thumbnail(picture, PREVIEW_SIDE))

    return {"upload": UPLOADS.add(await received(request, read))}


@router.get("/uploads/{token}")
def preview(token: str) -> Response:
    return Response(UPLOADS[token].preview, media_type="image/jpeg")


async def received(request: Request, read: Callable[[bytes], T]) -> T:
    """What `read` makes of the picture that is the request's body."""
    too_large = HTTPException(413, f"the picture is larger than {MAX_UPLOAD_BYTES:,} bytes")
    if int(request.headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
        raise too_large
    with TemporaryFile() as file:
        async for chunk in request.stream():
            file.write(chunk)
            if file.tell() > MAX_UPLOAD_BYTES:
                raise too_large
        if not file.tell():
            raise InputError("the query is empty: give a picture")
        file.seek(0)
        return await wrap_future(_decoder.submit(lambda: read(file.read())))

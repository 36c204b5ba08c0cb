"""The application behind `semalign serve`, and its socket."""

import logging
import mimetypes
import os
import secrets
import socket
from collections.abc import Collection
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlencode

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from semalign.core.errors import InputError, SemalignError
from semalign.core.terminal import plain_message
from semalign.sources.text import valid_unicode
from semalign.web.guard import LOOPBACK_NAMES, BodyLimit, Guard
from semalign.web.routes import describing, editing, exporting, pictures, searching, uploads
from semalign.web.session import Session

PAGE = Path(__file__).with_name("page")
TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(
    session: Session, token: str, hosts: Collection[str] | None = LOOPBACK_NAMES
) -> FastAPI:
    """The routes and the page's files. `token` and `hosts` are as in `Guard`."""
    for suffix, media_type in TYPES.items():
        mimetypes.add_type(media_type, suffix)  # Windows takes them from its registry, often wrong.
    app = FastAPI(title="semalign", openapi_url=None)  # FastAPI's own pages would need a CDN.
    app.state.session = session
    for module in (describing, searching, uploads, pictures, editing, exporting):
        app.include_router(module.router, prefix="/api")
    app.mount("/", StaticFiles(directory=PAGE, html=True))
    for kind in (SemalignError, RequestValidationError, OSError):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(BodyLimit)
    app.add_middleware(Guard, token=token, hosts=hosts)
    return app


def listen(host: str, port: int) -> socket.socket:
    """Open the server's socket. Port 0 takes any free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}:{port}: {error}; try another --port") from None
    # Connections inherit this. asyncio sets it only on sockets that it has made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(session: Session, listener: socket.socket, host: str, allow_edits: bool) -> None:
    """Print the page's address, and answer requests until interrupted."""
    address, port = listener.getsockname()[:2]
    hosts: tuple[str, ...] | None = (*LOOPBACK_NAMES, address, host.lower())
    if not ip_address(address).is_loopback:
        hosts = None
        session.writable = allow_edits
        warning = "other machines can reach %s, and the token and the pictures travel unencrypted"
        logging.getLogger(__name__).warning(warning, host)
    token = os.environ.get("SEMALIGN_TOKEN", "").strip() or secrets.token_hex(24)
    app = create_app(session, token, hosts)
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
    name = f"[{host}]" if ":" in host else host
    page = f"http://{name}:{port}/?{urlencode({'token': token})}"
    print(f"Serving at {page} (Ctrl+C stops)", flush=True)
    uvicorn.Server(config).run([listener])


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        name = [step for step in first["loc"] if isinstance(step, str)][-1]
        return JSONResponse({"detail": f"{name}: {first['msg']}"}, 400)
    status = 400 if isinstance(error, SemalignError) else 503
    return JSONResponse({"detail": valid_unicode(plain_message(error))}, status)

"""The application behind `semalign serve`, and its socket."""

import logging
import mimetypes
import socket
from collections.abc import Collection
from ipaddress import ip_address
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from semalign.core.errors import InputError, SemalignError
from semalign.web.guard import LOOPBACK_NAMES, Guard
from semalign.web.routes import describing, editing, exporting, pictures, searching, uploads
from semalign.web.session import Session

PAGE = Path(__file__).with_name("page")
TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(session: Session, hosts: Collection[str] | None = LOOPBACK_NAMES) -> FastAPI:
    for suffix, media_type in TYPES.items():
        mimetypes.add_type(media_type, suffix)  # Windows takes them from its registry, often wrong.
    app = FastAPI(title="semalign", openapi_url=None)  # FastAPI's own pages would need a CDN.
    app.state.session = session
    for module in (describing, searching, uploads, pictures, editing, exporting):
        app.include_router(module.router, prefix="/api")
    app.mount("/", StaticFiles(directory=PAGE, html=True))
    app.exception_handler(SemalignError)(_refuse)
    app.exception_handler(RequestValidationError)(_refuse)
    app.add_middleware(Guard, hosts=hosts)
    return app


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes any free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}:{port}: {error}; try another --port") from None
    # Connections inherit this. asyncio sets it only on sockets that it has made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(session: Session, listener: socket.socket, host: str, allow_edits: bool) -> None:
    """Answer requests until interrupted."""
    address, port = listener.getsockname()[:2]
    hosts: tuple[str, ...] | None = (*LOOPBACK_NAMES, address, host.lower())
    if not ip_address(address).is_loopback:
        hosts, session.writable = None, allow_edits
        may = "see and edit" if allow_edits else "see"
        logging.getLogger(__name__).warning("anyone who can reach %s can %s it all", host, may)
    config = uvicorn.Config(
        create_app(session, hosts), log_level="warning", timeout_graceful_shutdown=2
    )
    name = f"[{host}]" if ":" in host else host
    print(f"Serving {session.folder} at http://{name}:{port} (Ctrl+C stops)", flush=True)
    uvicorn.Server(config).run([listener])


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return JSONResponse({"detail": f"{first['loc'][-1]}: {first['msg']}"}, 400)
    return JSONResponse({"detail": str(error)}, 400)

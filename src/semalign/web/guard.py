"""Middleware that decides who may ask, and how much they may send.

Other accounts on the machine can reach the port, so the routes need a token. Other web sites can
make the browser send requests, so the Host and Origin headers are checked too.
"""

import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass

from fastapi import HTTPException, Request, Response
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from semalign.media.decoding import MAX_UPLOAD_BYTES

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
MAX_JSON_BYTES = 16 * 2**20
UPLOAD_ROUTES = ("/api/search", "/api/uploads")
COOKIE_SECONDS = 365 * 24 * 3600
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
NO_TOKEN = (
    "the token is missing or out of date: open the address that `semalign serve` printed, "
    "or send the header 'Authorization: Bearer TOKEN'"
)


@dataclass
class Guard:
    """Refuses requests without the token, and hands it to a browser as a cookie.

    Attributes:
        hosts: The names that the server answers to, against DNS rebinding. None allows any.
    """

    app: ASGIApp
    token: str
    hosts: Collection[str] | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer with a refusal, or pass the request on."""
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request = Request(scope)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
                if self._is_token(request.query_params.get("token", "")):
                    headers.append("Set-Cookie", self._cookie(request))
            await send(message)

        await (self._refusal(request) or self.app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        name = re.sub(r":\d+$", "", host).strip("[]").lower()
        if self.hosts is not None and name not in self.hosts:
            return JSONResponse({"detail": "the request names another host"}, 400)

        origin = request.headers.get("origin")
        if request.method not in ("GET", "HEAD") and origin and origin.partition("://")[2] != host:
            return JSONResponse({"detail": "the request comes from another site"}, 403)

        if request.scope["path"].startswith("/api") and not self._has_token(request):
            return JSONResponse({"detail": NO_TOKEN}, 401, {"WWW-Authenticate": "Bearer"})
        return None

    def _has_token(self, request: Request) -> bool:
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self._is_token(credentials.strip())
        return self._is_token(request.cookies.get(_cookie_name(request), ""))

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(errors="replace"), self.token.encode())

    def _cookie(self, request: Request) -> str:
        response = Response()
        name = _cookie_name(request)
        response.set_cookie(
            name, self.token, COOKIE_SECONDS, path="/api", httponly=True, samesite="strict"
        )
        return response.headers["set-cookie"]


def _cookie_name(request: Request) -> str:
    """A browser shares cookies between ports, so each server needs a name of its own."""
    _, port = request.scope["server"]
    return f"semalign-{port}"


@dataclass
class BodyLimit:
    """Refuses a body that is too large: at once if its length is declared, else as it arrives.

    Starlette's own limit would answer in plain text, where every error of the routes is JSON.
    """

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass the request on, with a `receive` that counts."""
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        limit = MAX_UPLOAD_BYTES if scope["path"] in UPLOAD_ROUTES else MAX_JSON_BYTES
        declared = int(Request(scope).headers.get("content-length", 0))
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            if declared <= limit:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= limit:
                    return message
            raise HTTPException(413, f"the request is larger than {limit // 2**20} MB")

        await self.app(scope, receive_within_limit, send)

"""Who may talk to the page."""

import base64
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import urlsplit

from fastapi import Request, Response

from dronespot.live.config import is_loopback

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; media-src 'self' blob:;"
    " frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",  # or another site could show the pictures
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="dronespot", charset="UTF-8"'}


class AuthMiddleware:
    def __init__(self, password: str) -> None:
        self._password = password.encode()

    async def __call__(
        self, request: Request, call_next: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = self._refusal(request) or await call_next(request)
        response.headers.update(_HEADERS)
        return response

    def _refusal(self, request: Request) -> Response | None:
        if self._password and not secrets.compare_digest(_offered(request), self._password):
            is_wrong = "authorization" in request.headers
            # The page's own requests get no challenge, or the browser would hold them for a login.
            challenge = {} if request.headers.get("x-dronespot") == "page" else _CHALLENGE
            text = "The password is wrong." if is_wrong else "A password is needed."
            return Response(text, 401, challenge, "text/plain")
        # Another site can point its own name at 127.0.0.1, but then the browser sends that name.
        if not self._password and not _names_loopback(request.headers.get("host", "")):
            return Response("Without a password, only localhost is served.", 403)
        # No other site can make a browser add a header.
        if request.method not in ("GET", "HEAD") and "x-dronespot" not in request.headers:
            return Response("Changes need the header X-Dronespot.", 403)
        return None


def _offered(request: Request) -> bytes:
    """A bearer token, or the password of a basic login under any name."""
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.encode("latin-1")


def _names_loopback(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False

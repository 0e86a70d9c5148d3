"""Serving the page on a thread of its own."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from dronespot.core.errors import DronespotError, OutputError, UsageError, cause
from dronespot.live.addresses import http_url
from dronespot.live.watch import Watch
from dronespot.live.web.auth import AuthMiddleware
from dronespot.live.web.controls import control_routes
from dronespot.live.web.events import event_routes
from dronespot.live.web.trial import trial_routes


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise UsageError(f"cannot listen on port {port}: {cause(error)}; try --port") from error


@contextmanager
def serving(watch: Watch, listener: socket.socket) -> Iterator[str]:
    """Gives the page's address."""
    settings = uvicorn.Config(_app(watch), log_level="error", timeout_graceful_shutdown=2)
    server = uvicorn.Server(settings)
    thread = threading.Thread(target=server.run, args=([listener],), name="page", daemon=True)
    address = http_url(watch.config.host, listener.getsockname()[1])
    thread.start()
    try:
        yield address
    finally:
        server.should_exit = True
        thread.join(5)


def _app(watch: Watch) -> FastAPI:
    app = FastAPI(openapi_url=None, exception_handlers={DronespotError: _in_words})
    app.middleware("http")(AuthMiddleware(watch.config.password))
    for routes in (control_routes, event_routes, trial_routes):
        app.include_router(routes(watch), prefix="/api")
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "page", html=True))
    return app


async def _in_words(_request: Request, error: Exception) -> Response:
    return JSONResponse({"detail": str(error)}, 507 if isinstance(error, OutputError) else 422)

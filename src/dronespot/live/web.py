"""The page and its API."""

import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import uvicorn
from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from dronespot.core.errors import InputError, UsageError, cause
from dronespot.live.guard import Guard
from dronespot.live.watch import Watch
from dronespot.media.drawing import annotate
from dronespot.media.resample import resize_to
from dronespot.media.sheets import as_jpeg
from dronespot.pipeline.batch import detect_all
from dronespot.pipeline.detector import Detector
from dronespot.pipeline.sources import Source

MAX_UPLOAD_BYTES = 100_000_000
_MAX_TRIED_FRAMES = 300
_VIEW_SIDE = 960
_MEDIA_TYPES = {".png": "image/png", ".mp4": "video/mp4"}


def build_app(watch: Watch) -> FastAPI:
    app, store = FastAPI(openapi_url=None), watch.store
    app.middleware("http")(Guard(watch.config.password))
    stations = {station.camera.config.slug: station for station in watch.stations}
    trying = threading.Lock()

    def known(event: str) -> str:
        if store.event(event) is None:
            raise HTTPException(404, "No such event.")
        return event

    @app.get("/api/health")
    def health() -> dict[str, Any]:
        return watch.health()

    @app.get("/api/cameras/{camera}/view.jpg")
    def view(camera: str) -> Response:
        if camera not in stations or (latest := stations[camera].view) is None:
            raise HTTPException(404, "No picture yet.")
        pixels, found = latest
        small = resize_to(pixels, min(_VIEW_SIDE, max(pixels.shape)))
        found = replace(found, boxes=found.boxes * small.shape[1] / pixels.shape[1])
        return Response(as_jpeg(annotate(small, found)), media_type="image/jpeg")

    @app.get("/api/events")
    def events(
        limit: Annotated[int, Query(ge=1, le=1000)] = 100, before: float = float("inf")
    ) -> list[dict[str, Any]]:
        return [
            asdict(e) | {"clip": store.clip(e.id).exists()} for e in store.events(limit, before)
        ]

    @app.get("/api/events/{event}/snapshot.jpg")
    def snapshot(event: str) -> Response:
        return _file(store.snapshot(known(event)))

    @app.get("/api/events/{event}/clip.mp4")
    def clip(event: str) -> Response:
        return _file(store.clip(known(event)))

    @app.post("/api/events/{event}/not-a-drone", status_code=204)
    def dismiss(event: str) -> None:
        store.dismiss(known(event))

    @app.post("/api/mute", status_code=204)
    def mute(minutes: Annotated[float, Query(ge=0, le=525_600)]) -> None:
        store.mute(60 * minutes)

    @app.post("/api/try")
    async def try_file(request: Request) -> Response:
        if not trying.acquire(blocking=False):
            raise HTTPException(429, "Another file is being tried.")
        try:
            with tempfile.TemporaryDirectory() as scratch:
                await _receive(request, Path(scratch, "upload"))
                return await run_in_threadpool(_annotated, watch.detector, Path(scratch, "upload"))
        finally:
            trying.release()

    app.mount("/", StaticFiles(directory=Path(__file__).parent / "page", html=True))
    return app


@contextmanager
def serving(watch: Watch) -> Iterator[str]:
    """Runs the page on a thread of its own, and gives its address."""
    host, port = watch.config.host, watch.config.port
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise UsageError(f"cannot listen on port {port}: {cause(error)}; try --port") from error
    settings = uvicorn.Config(build_app(watch), log_level="error", timeout_graceful_shutdown=2)
    server = uvicorn.Server(settings)
    thread = threading.Thread(target=server.run, args=([listener],), name="page", daemon=True)
    with listener:
        thread.start()
        try:
            yield f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(5)


def _file(path: Path) -> Response:
    if not path.exists():
        raise HTTPException(404, "The event has no such file.")
    return FileResponse(path)


async def _receive(request: Request, path: Path) -> None:
    too_large = HTTPException(413, f"The limit is {MAX_UPLOAD_BYTES // 10**6} MB.")
    if int(request.headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
        raise too_large
    with path.open("wb") as file:
        async for chunk in request.stream():
            if file.tell() + len(chunk) > MAX_UPLOAD_BYTES:
                raise too_large
            file.write(chunk)


def _annotated(detector: Detector, upload: Path) -> Response:
    out = upload.with_name("out")
    with closing(detect_all(detector, [Source(str(upload), Path(upload.name))], out)) as events:
        errors = [e for e in islice(events, 1 + _MAX_TRIED_FRAMES) if isinstance(e, InputError)]
    if errors:
        raise HTTPException(422, f"This file{str(errors[0]).removeprefix(str(upload))}.")
    [result] = out.iterdir()
    return Response(result.read_bytes(), media_type=_MEDIA_TYPES[result.suffix])

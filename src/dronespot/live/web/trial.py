"""Trying the model on an uploaded picture or video."""

import json
import tempfile
import threading
from contextlib import closing
from itertools import islice
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from dronespot.core.atomic import writing
from dronespot.core.detections import NO_TRACK
from dronespot.core.errors import InputError
from dronespot.live.watch import Watch
from dronespot.pipeline.batch import detect_all
from dronespot.pipeline.detector import Detector
from dronespot.pipeline.result import Result
from dronespot.pipeline.sources import Source

_MAX_UPLOAD_BYTES = 100_000_000
_MAX_FRAMES = 300
_MEDIA_TYPES = {".png": "image/png", ".mp4": "video/mp4"}


def trial_routes(watch: Watch) -> APIRouter:
    routes, trying = APIRouter(), threading.Lock()

    @routes.post("/try")
    async def try_file(request: Request) -> Response:
        if not trying.acquire(blocking=False):
            raise HTTPException(429, "Another file is being tried.")
        try:
            with writing("the upload"), tempfile.TemporaryDirectory() as scratch:
                upload = Path(scratch, "upload")
                await _receive(request, upload)
                return await run_in_threadpool(_annotated, watch.models.detector, upload)
        finally:
            trying.release()

    return routes


async def _receive(request: Request, path: Path) -> None:
    too_large = HTTPException(413, f"The limit is {_MAX_UPLOAD_BYTES // 10**6} MB.")
    if int(request.headers.get("content-length", 0)) > _MAX_UPLOAD_BYTES:
        raise too_large
    with path.open("wb") as file:
        async for chunk in request.stream():
            if file.tell() + len(chunk) > _MAX_UPLOAD_BYTES:
                raise too_large
            file.write(chunk)


def _annotated(detector: Detector, upload: Path) -> Response:
    out = upload.with_name("out")
    with closing(detect_all(detector, [Source(str(upload), Path(upload.name))], out)) as outcomes:
        first = list(islice(outcomes, 1 + _MAX_FRAMES))
    if errors := [outcome for outcome in first if isinstance(outcome, InputError)]:
        raise HTTPException(422, f"This file{str(errors[0]).removeprefix(str(upload))}.")
    [copy], results = out.iterdir(), [outcome for outcome in first if isinstance(outcome, Result)]
    tracks = {track for result in results for track in result.tracks.tolist()} - {NO_TRACK}
    found = {
        "drones": len(tracks) if len(results) > 1 else len(results[0]),
        "score": max((float(score) for r in results for score in r.scores), default=None),
        "frames": len(results),
        "at_limit": len(results) == _MAX_FRAMES,
    }
    headers = {"X-Dronespot-Found": json.dumps(found)}
    return Response(copy.read_bytes(), headers=headers, media_type=_MEDIA_TYPES[copy.suffix])

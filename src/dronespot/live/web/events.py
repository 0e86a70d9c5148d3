"""Requests about the past: events, their files, verdicts and outages."""

import io
import math
import os
import re
import threading
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import av
import numpy as np
from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import FileResponse
from PIL import Image

from dronespot.events.clips import convert_for_browsers, plays_in_browsers
from dronespot.live.storage.feedback import read_crop
from dronespot.live.storage.store import Event, Outage, Verdict
from dronespot.live.watch import Watch
from dronespot.media.sheets import as_jpeg, close_up

_THUMBNAIL = 480, 480  # at most

Limit = Annotated[int, Query(ge=1, le=1000)]
Mark = Literal["drone", "not-a-drone"]


def event_routes(watch: Watch) -> APIRouter:
    routes, store, files = APIRouter(), watch.store, watch.store.files
    names = {camera.slug: camera.name for camera in watch.config.cameras}
    converting = threading.Lock()

    def known(event: str) -> Event:
        if found := store.event(event):
            return found
        raise HTTPException(404, "No such event.")

    def described(event: Event) -> dict[str, Any]:
        return asdict(event) | {"verdict": event.verdict, "clip": files.clip(event.id).exists()}

    def content(path: Path) -> bytes:
        if found := files.read(path):
            return found
        raise HTTPException(404, "The event has no such file.")

    def playable(event: str) -> Path:
        clip, copy = files.clip(event), files.converted_clip(event)
        if plays_in_browsers(clip):
            return clip
        with converting:
            state = clip.stat()
            if not copy.exists() or copy.stat().st_mtime_ns != state.st_mtime_ns:
                convert_for_browsers(clip, copy)
                os.utime(copy, ns=(state.st_atime_ns, state.st_mtime_ns))  # of what it holds
                store.measure_again(event)
        return copy

    @routes.get("/events")
    def events(
        limit: Limit = 100,
        before: float = math.inf,
        after: float = -math.inf,
        camera: str = "",
        verdict: Verdict | None = None,
    ) -> list[dict[str, Any]]:
        found = store.events(limit, before, after, names.get(camera, camera) or None, verdict)
        return list(map(described, found))

    @routes.get("/outages")
    def outages(
        limit: Limit = 100, before: float = math.inf, after: float = -math.inf, camera: str = ""
    ) -> list[Outage]:
        return store.outages(limit, before, after, names.get(camera, camera) or None)

    @routes.get("/events/{event}")
    def one_event(event: str) -> dict[str, Any]:
        return described(known(event))

    @routes.delete("/events/{event}", status_code=204)
    def delete(event: str) -> None:
        if known(event).end is None:
            raise HTTPException(409, "The event is still going on.")
        store.delete(event)

    @routes.get("/events/{event}/snapshot.jpg")
    def snapshot(event: str) -> Response:
        return _jpeg(content(files.snapshot(known(event).id)))

    @routes.get("/events/{event}/thumbnail.jpg")
    def thumbnail(event: str) -> Response:
        image = Image.open(io.BytesIO(content(files.snapshot(known(event).id))))
        image.thumbnail(_THUMBNAIL)
        return _jpeg(as_jpeg(np.asarray(image)))

    @routes.get("/events/{event}/close-up.jpg")
    def magnified(event: str) -> Response:
        pixels, box = read_crop(content(files.crops(known(event).id)[0]))
        return _jpeg(as_jpeg(pixels if box is None else close_up(pixels, box, np.empty((0, 4)))))

    @routes.get("/events/{event}/boxes.json")
    def boxes(event: str) -> Response:
        rows = files.read(files.boxes(known(event).id)) or b"[]"
        return Response(rows, media_type="application/json")

    @routes.get("/events/{event}/clip.mp4")
    def clip(event: str, original: bool = False) -> Response:
        found = known(event)
        if not files.clip(event).exists():
            raise HTTPException(404, "The event has no clip.")
        try:
            path = files.clip(event) if original else playable(event)
        except (av.FFmpegError, IndexError) as error:
            raise HTTPException(404, "The clip has no frame yet.") from error
        when = time.strftime("%Y-%m-%d_%H-%M-%S", time.localtime(found.start))
        name = re.sub(r"\W+", "-", found.camera).strip("-")
        return FileResponse(path, filename=f"{name}_{when}.mp4", content_disposition_type="inline")

    @routes.post("/events/{event}/{mark}", status_code=204)
    def give(event: str, mark: Mark) -> None:
        watch.judge(known(event), mark)

    @routes.delete("/events/{event}/{mark}", status_code=204)
    def undo(event: str, mark: Mark) -> None:
        if (found := known(event)).verdict == mark:
            watch.judge(found, "unreviewed")

    return routes


def _jpeg(content: bytes) -> Response:
    return Response(content, media_type="image/jpeg")

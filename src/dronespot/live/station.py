"""All that is done for one camera: frames to tracks, tracks to events, faults to alerts."""

import logging
import math
import time
from collections import deque
from typing import Any

import numpy as np
from av.video.reformatter import VideoReformatter

from dronespot.core import boxes
from dronespot.core.arrays import Pixels
from dronespot.core.detections import Detections
from dronespot.core.errors import OutputError, cause
from dronespot.live.addresses import masked
from dronespot.live.cameras.camera import Arrival, Camera
from dronespot.live.cameras.picture_health import PictureHealth
from dronespot.live.cameras.stream import SILENCE
from dronespot.live.chronicle import Chronicle
from dronespot.live.config import EventConfig
from dronespot.live.store import Store
from dronespot.live.visits import Visits
from dronespot.media.video import upright_rgb
from dronespot.pipeline.detector import Detector
from dronespot.pipeline.frame_tracker import PreparedFrame
from dronespot.tracking.lookout import Bearings

_WARN_EVERY = 1.0  # seconds between two collision warnings
_RECENT = 3.0  # seconds over which the rate and the delay are taken

log = logging.getLogger(__name__)


class Station:
    def __init__(
        self, camera: Camera, detector: Detector, store: Store, config: EventConfig
    ) -> None:
        self.camera, self.name, self._store = camera, camera.config.name, store
        self.view: tuple[Pixels, Detections] | None = None
        self.online: bool | None = None
        """None until the first frame or the first failure."""
        self.fault = self._failure = ""
        self._tracker = detector.tracker(camera.config.field_of_view)
        self._visits = Visits(detector.threshold, config.gap)
        self._chronicle = Chronicle(self.name, store, camera.recorder, config)
        self._picture, self._reformatter = PictureHealth(), VideoReformatter()
        self._delays: deque[tuple[float, float]] = deque(maxlen=1000)  # when, and how long
        self._warned = -math.inf

    def step(self) -> bool:
        """Process the newest frame, and say whether there was one."""
        if arrival := self.camera.take():
            try:
                self._process(arrival)
                self._failure = ""
            except OutputError:
                raise
            except Exception as error:  # which must not end the other cameras' watch
                self._failure = f"its frames cannot be searched: {cause(error)}"
        elif self._visits.is_open and self._visits.update(Detections.of([], []), time.monotonic()):
            self._chronicle.end()
        self._report_faults()
        return arrival is not None

    def close(self) -> None:
        self._chronicle.end()

    def health(self) -> dict[str, Any]:
        now = time.monotonic()
        delays = [delay for when, delay in list(self._delays) if now - when < _RECENT]
        return {
            "name": self.name,
            "id": self.camera.config.slug,
            "online": bool(self.online),
            "fault": self.fault,
            "drone": self._visits.is_open,
            "fps": round(len(delays) / _RECENT, 1),
            "dropped": self.camera.dropped,
            "delay": round(max(delays, default=0), 3),
        }

    def _process(self, arrival: Arrival) -> None:
        pixels, taken = upright_rgb(arrival.frame, self._reformatter), arrival.time
        frame = PreparedFrame.of(pixels)
        self._picture.update(frame.pyramid, taken)
        found = self._outside_zones(self._tracker.update(frame, taken), frame.pyramid.size)
        self.view = pixels, found
        self._delays.append((time.monotonic(), time.monotonic() - arrival.arrived))

        if isinstance(found, Bearings):
            self._warn_of_collision(found, taken)
        match self._visits.update(found, taken, may_begin=not self._picture.is_settling(taken)):
            case "began":
                self._chronicle.begin(pixels, found, taken)
            case "continued":
                self._chronicle.go_on(pixels, found, taken)
            case "ended":
                self._chronicle.end()

    def _outside_zones(self, found: Detections, size: tuple[int, int]) -> Detections:
        zones, centres = (
            np.reshape(self.camera.config.ignore, (-1, 2, 2)),
            boxes.centres(found.boxes)[:, None] / size,
        )
        inside = ((zones.min(axis=1) <= centres) & (centres <= zones.max(axis=1))).all(axis=2)
        return found[~inside.any(axis=1)]

    def _warn_of_collision(self, found: Bearings, taken: float) -> None:
        closing = found[np.isfinite(found.seconds_to_contact)]
        if closing and taken - self._warned >= _WARN_EVERY:
            self._warned, first = taken, closing.seconds_to_contact.argmin()
            names = ("seconds_to_contact", "azimuth", "elevation")
            details = {name: round(float(getattr(closing, name)[first]), 1) for name in names}
            self._store.announce({"type": "collision", "camera": self.name, **details})

    def _report_faults(self) -> None:
        silent = time.monotonic() - self.camera.last_frame > SILENCE
        self.fault = (
            self.camera.failure or self._failure or ("no frames" if silent else self._picture.fault)
        )
        online = not self.fault
        if online != self.online and (self.fault or self.view):
            self.online, state = online, "online" if online else "offline"
            address, reason = masked(self.camera.config.url), self.fault and f": {self.fault}"
            log.info("%s (%s) is %s%s", self.name, address, state, reason)
            self._store.announce({"type": state, "camera": self.name, "fault": self.fault})

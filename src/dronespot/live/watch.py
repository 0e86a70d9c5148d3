"""Several cameras on one model, each in turn."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import scipy.optimize  # noqa: F401 - or the first drone would wait for the tracker to load it

from dronespot.core.errors import OutputError
from dronespot.live.cameras.camera import Camera
from dronespot.live.config import Config
from dronespot.live.courier import Courier, Send
from dronespot.live.mqtt import Mqtt
from dronespot.live.recorder import Recorder
from dronespot.live.station import Station
from dronespot.live.store import Store
from dronespot.live.webhook import Webhook
from dronespot.pipeline.detector import Detector

_HOUSEKEEPING = 60.0  # seconds between prunings, and between complaints about the disk

log = logging.getLogger(__name__)


class Watch:
    """Entering starts the cameras and the couriers; `run` does the detecting."""

    def __init__(self, config: Config, on_message: Send, detector: Detector | None = None) -> None:
        self.config, self._on_message = config, on_message
        self.detector = detector or Detector(
            config.model,
            threshold=config.threshold,
            device=config.device,
            precision=config.precision,
        )
        self._wake = threading.Event()
        self._pruned = self._complained = -math.inf

    def __enter__(self) -> "Watch":
        config = self.config
        used = {"caller": True, "mqtt": config.mqtt, "webhook": config.webhook}
        with ExitStack() as stack:
            store = Store(Path(config.data_dir), filter(used.get, used))
            self.store = stack.enter_context(closing(store))
            store.end_interrupted()
            sinks = {"caller": self._on_message}
            if config.webhook:
                sinks["webhook"] = Webhook(config.webhook, store).send
            if config.mqtt:
                sinks["mqtt"] = stack.enter_context(
                    closing(Mqtt(config.mqtt, config.cameras, store))
                ).send
            for sink, send in sinks.items():
                stack.enter_context(closing(Courier(sink, send, store)))

            cameras = [Camera(own, Recorder(config.events), self._wake) for own in config.cameras]
            self.stations = [Station(c, self.detector, store, config.events) for c in cameras]
            for station in self.stations:
                station.camera.start()
                stack.callback(station.camera.join)
                stack.callback(station.close)
            for camera in cameras:  # all are told before any is waited for
                stack.callback(camera.stop)
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def run(self, should_stop: Callable[[], bool]) -> None:
        while not should_stop():
            self._wake.clear()
            if not sum(self._despite_the_disk(station.step) for station in self.stations):
                self._wake.wait(0.2)
            if time.monotonic() - self._pruned > _HOUSEKEEPING:
                self._despite_the_disk(self._prune)

    def health(self) -> dict[str, Any]:
        cameras = [station.health() for station in self.stations]
        return {"cameras": cameras, "muted_until": self.store.setting("muted_until")}

    def _prune(self) -> bool:
        self._pruned = time.monotonic()
        self.store.prune(self.config.events.keep_days, self.config.events.keep_gigabytes)
        return True

    def _despite_the_disk(self, work: Callable[[], bool]) -> bool:
        """A full disk must not end the watch: pruning may free it."""
        try:
            return work()
        except OutputError as error:
            if time.monotonic() - self._complained > _HOUSEKEEPING:
                self._complained = time.monotonic()
                log.error("%s", error)
            return True

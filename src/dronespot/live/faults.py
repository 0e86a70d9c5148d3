"""Telling the user when alerts cannot be promised, and when they can be again."""

import logging
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dronespot.live.alerts.outbox import Alerts
from dronespot.live.storage.store import Outage, Store

_GRACE = 5.0  # seconds that a fault must last in all, in one piece or in many
_SETTLED = 10.0  # seconds without it after which it is over

log = logging.getLogger(__name__)


class Fault(NamedTuple):
    key: str
    """Of the camera, the channel or the part that has it."""
    text: str
    camera: str | None = None


@dataclass
class _Episode:
    outage: Outage
    last_seen: float
    seconds: float = 0.0
    is_told: bool = False


class FaultReporter:
    """A fault that comes and goes is one outage, with one message at its start and its end."""

    def __init__(self, alerts: Alerts, store: Store) -> None:
        self._alerts, self._store = alerts, store
        self._episodes: dict[str, _Episode] = {}
        self._time = time.monotonic()

    def update(self, faults: Sequence[Fault]) -> None:
        now = time.monotonic()
        step, self._time = now - self._time, now
        for fault in faults:
            if fault.key not in self._episodes:
                outage = Outage(uuid.uuid4().hex, fault.camera, time.time(), None, fault.text)
                self._episodes[fault.key] = _Episode(outage, now)
            episode = self._episodes[fault.key]
            episode.seconds += min(step, now - episode.last_seen)
            episode.last_seen = now
            if episode.seconds >= _GRACE and not episode.is_told:
                episode.is_told, episode.outage.fault = True, fault.text
                self._tell("fault", fault.key, episode.outage)
        for key, episode in list(self._episodes.items()):
            if now - episode.last_seen > _SETTLED:
                del self._episodes[key]
                episode.outage.end = time.time() - (now - episode.last_seen)
                if episode.is_told:
                    self._tell("recovered", key, episode.outage)

    def _tell(self, kind: str, key: str, outage: Outage) -> None:
        self._alerts.send(kind, outage.camera, but=key, fault=outage.fault)
        if not outage.camera:  # a camera logs its own
            log.warning("%s: %s", kind, outage.fault)
        self._store.save_outage(outage)

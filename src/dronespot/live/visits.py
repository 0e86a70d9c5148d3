"""From tracks to visits: when a drone has surely come, and when it has gone."""

import math
from typing import Literal

from dronespot.core.detections import NO_TRACK, Detections

_EVIDENCE = 0.12  # score over the threshold, times seconds, that one track must gather
_MAX_STEP = 0.25  # seconds that one frame can count for
_FORGET = 5.0  # seconds after which an unseen track's evidence is dropped

Change = Literal["began", "continued", "ended"] | None


class Visits:
    """A visit lasts while any drone is tracked, so a track that breaks does not split it."""

    def __init__(self, threshold: float, gap: float) -> None:
        self._threshold, self._gap = threshold, gap
        self._evidence: dict[int, tuple[float, float]] = {}  # by track: how much, and as of when
        self.is_open = False
        self.last_seen = -math.inf

    def update(self, found: Detections, time: float, may_begin: bool = True) -> Change:
        tracked = found[(found.tracks != NO_TRACK) & (found.scores >= self._threshold)]
        if self.is_open and time - self.last_seen > self._gap:
            self.is_open = False
            return "ended"
        if not self.is_open:
            self.is_open = may_begin and self._gather(tracked, time) >= _EVIDENCE
            if self.is_open or not may_begin:
                self._evidence = {}
            if not self.is_open:
                return None
            self.last_seen = time
            return "began"
        if tracked:
            self.last_seen = time
            return "continued"
        return None

    def _gather(self, tracked: Detections, time: float) -> float:
        evidence = {track: e for track, e in self._evidence.items() if time - e[1] < _FORGET}
        for track, score in zip(tracked.tracks.tolist(), tracked.scores.tolist(), strict=True):
            gathered, before = evidence.get(track, (0.0, time))
            step = min(time - before, _MAX_STEP)
            evidence[track] = gathered + (score - self._threshold) * step, time
        self._evidence = evidence
        return max((gathered for gathered, _ in evidence.values()), default=0.0)

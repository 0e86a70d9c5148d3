"""One object followed over time."""

import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Boxes
from dronespot.core.detections import NO_TRACK
from dronespot.tracking.camera_motion import Motion
from dronespot.tracking.evidence import Evidence, Judging, Look
from dronespot.tracking.kalman import Kalman

_PATIENCE = 2.0  # seconds for which a lost track waits
_MAX_MISSES, _MAX_TENTATIVE_MISSES = 120, 3


class Track:
    def __init__(self, serial: int, box: Boxes, score: float, look: Look, judging: Judging) -> None:
        self.serial, self.id = serial, NO_TRACK
        self.shape, place = boxes.sizes(box), complex(*boxes.centres(box))
        self.filter = Kalman.at(place, self.size)
        self.last_seen = place
        self.evidence = Evidence(judging, place, self.size)
        self.evidence.add(look, place, self.size, 0)
        self.recent_score = score
        """Of its last few detections, each by itself."""
        self._misses = 0
        self._unseen = 0.0

    @property
    def size(self) -> float:
        return float(max(self.shape))

    @property
    def box(self) -> Boxes:
        position = self.filter.position
        return boxes.from_centres(np.array([position.real, position.imag]), self.shape)

    @property
    def is_lost(self) -> bool:
        allowed = _MAX_TENTATIVE_MISSES if self.id == NO_TRACK else _MAX_MISSES
        return self._misses > allowed or self._unseen > _PATIENCE

    def advance(self, seconds: float, camera: Motion) -> None:
        self.shape = self.shape * abs(camera.turn)
        self.filter.predict(seconds, camera, self.size)
        self.last_seen = camera.point(self.last_seen)
        self.evidence.follow_camera(camera)
        self._unseen += seconds

    def miss(self) -> None:
        self._misses += 1

    def hit(self, box: Boxes, score: float, look: Look, shared: bool) -> None:
        """A box that is `shared` with another object says nothing of this one's place or shape."""
        if not shared:
            self.filter.correct(complex(*boxes.centres(box)), self.size)
            self.shape = (self.shape + boxes.sizes(box)) / 2
        self.last_seen = self.filter.position
        self.evidence.add(look, self.last_seen, self.size, self._unseen)
        self.recent_score += (score - self.recent_score) / 4
        self._misses, self._unseen = 0, 0.0

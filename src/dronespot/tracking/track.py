"""One object followed over time, and the evidence that it is what it seems."""

import math

import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Boxes
from dronespot.core.detections import NO_TRACK
from dronespot.tracking.camera_motion import Motion
from dronespot.tracking.kalman import Kalman

_MEMORY = 3.0  # seconds over which scores are pooled
_PRESENT = 0.1  # the share of the latest score in the reported one
_PATIENCE = 2.0  # seconds for which a lost track waits
_MAX_MISSES, _MAX_TENTATIVE_MISSES = 120, 3


class Track:
    def __init__(self, box: Boxes, score: float) -> None:
        self.id = NO_TRACK
        self.hits = 1
        self.shape = boxes.sizes(box)
        self.filter = Kalman.at(complex(*boxes.centres(box)), self.size)
        self.latest_score = self._pooled = score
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
    def score(self) -> float:
        return _PRESENT * self.latest_score + (1 - _PRESENT) * self._pooled

    @property
    def is_lost(self) -> bool:
        allowed = _MAX_TENTATIVE_MISSES if self.id == NO_TRACK else _MAX_MISSES
        return self._misses > allowed or self._unseen > _PATIENCE

    def advance(self, seconds: float, camera: Motion) -> None:
        self.shape = self.shape * abs(camera.turn)
        self.filter.predict(seconds, camera, self.size)
        self._unseen += seconds

    def miss(self) -> None:
        self._misses += 1

    def hit(self, box: Boxes, score: float) -> None:
        self.hits += 1
        self.filter.correct(complex(*boxes.centres(box)), self.size)
        self.shape = (self.shape + boxes.sizes(box)) / 2
        # A plain mean while the track is young, then one that forgets.
        share = max(1 / self.hits, 1 - math.exp(-self._unseen / _MEMORY))
        self._pooled += share * (score - self._pooled)
        self.latest_score, self._misses, self._unseen = score, 0, 0.0

"""One object followed over time."""

import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Boxes
from dronespot.core.detections import NO_TRACK
from dronespot.core.homography import Homography
from dronespot.tracking.kalman import Kalman


class Track:
    def __init__(self, serial: int, box: Boxes, score: float) -> None:
        self.serial, self.id = serial, NO_TRACK
        self.shape, self.last_seen = boxes.sizes(box), complex(*boxes.centres(box))
        self.filter = Kalman.at(self.last_seen, self.size)
        self.score = score
        """The mean of its last few detections'."""
        self.hits, self.misses, self.unseen = 1, 0, 0.0
        """`misses` and the seconds `unseen` count from the last hit."""

    @property
    def size(self) -> float:
        return float(max(self.shape))

    @property
    def box(self) -> Boxes:
        position = self.filter.position
        return boxes.from_centres(np.array([position.real, position.imag]), self.shape)

    def advance(self, seconds: float, camera: Homography) -> None:
        self.shape = self.shape * abs(camera.turn(self.last_seen))
        self.filter.predict(seconds, camera, self.size)
        self.last_seen = camera.point(self.last_seen)
        self.unseen += seconds

    def hit(self, box: Boxes, score: float, shared: bool) -> None:
        """A box that is `shared` with another object says nothing of this one's place or shape."""
        if not shared:
            self.filter.correct(complex(*boxes.centres(box)), self.size)
            self.shape = (self.shape + boxes.sizes(box)) / 2
        self.last_seen = self.filter.position
        self.hits, self.misses, self.unseen = self.hits + 1, 0, 0.0
        self.score += (score - self.score) / min(self.hits, 4)

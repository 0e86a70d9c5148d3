"""Which of a video frame's candidates are worth the verifier's time."""

import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Flags, Floats
from dronespot.core.detections import Detections
from dronespot.inference.candidates import STRONG
from dronespot.tracking.camera_motion import Motion

CONSIDERED = 48
"""Weak candidates a frame that compete for a place."""

BUDGET = 8
"""Crops a frame, beyond which only strong candidates are verified."""

_REJECTED = 0.2  # a verified score under this marks a place as clutter
_RESPITE = 0.5  # seconds until such a place has its full priority again
_NOT_YET = 0.15  # a lower priority is left alone, even if there is room
_SAME_PLACE, _NEAR = 0.5, 0.2  # IoU


def is_near(these: Boxes, those: Boxes) -> Flags:
    return np.asarray((boxes.iou(these, those) >= _NEAR).any(axis=1))


class Shortlist:
    """Clutter takes turns: a lamp that was just rejected waits behind anything new."""

    def __init__(self) -> None:
        self._places: Boxes = np.empty((0, 4))
        self._times: Floats = np.empty(0)

    def choose(
        self, candidates: Detections, followed: Boxes, time: float, camera: Motion
    ) -> Detections:
        """Candidates at the `followed` places, where tracks are expected, come first."""
        recent = (self._times <= time) & (time < self._times + _RESPITE)
        self._places, self._times = camera.boxes(self._places[recent]), self._times[recent]
        same = boxes.iou(candidates.boxes, self._places) > _SAME_PLACE
        rested = np.where(same, (time - self._times) / _RESPITE, 1).min(axis=1, initial=1)
        priority = np.where(is_near(candidates.boxes, followed), 1, candidates.scores * rested)
        order = np.argsort(-priority, kind="stable")
        order = order[(priority[order] > _NOT_YET) | (candidates.scores[order] > STRONG)]
        return candidates[order[: max(BUDGET, (priority > STRONG).sum())]]

    def note(self, candidates: Detections, scores: Floats, time: float) -> None:
        rejected = candidates.boxes[scores < _REJECTED]
        self._places = np.concatenate([self._places, rejected])
        self._times = np.concatenate([self._times, np.full(len(rejected), time)])

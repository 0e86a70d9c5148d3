"""The cascade for video: proposals by shape, motion and prediction, and then the classifiers."""

from dataclasses import replace

import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Floats
from dronespot.core.detections import NO_TRACK, Candidates, Detections, Predicted
from dronespot.core.homography import Homography
from dronespot.core.scores import sigmoid
from dronespot.detection.classifiers import Classifiers
from dronespot.detection.history import History
from dronespot.detection.measurements import unverified, verified
from dronespot.detection.scanning import scan
from dronespot.detection.scheduler import Scheduler, nearest
from dronespot.detection.suppression import suppress
from dronespot.inference.model import Model
from dronespot.media.planes import Planes

SHAPES, PEAKS = 32, 12
"""The weak proposals of the scanner, and those of motion, that compete in a frame."""

_FLOOR = 0.1  # a lower score neither starts nor feeds a track
_WORTH_FOLLOWING = 0.3
_SPECK = 7  # px; the motion network boxes anything smaller better than the verifier does


class Cascade:
    """One for each camera."""

    def __init__(self, model: Model, full_scan: bool) -> None:
        self._model, self._classifiers = model, Classifiers(model)
        self._scheduler = Scheduler(full_scan or model.card.verify is None)
        self._history = History()

    def detect(
        self, frame: Planes, time: float, camera: Homography, predicted: Predicted
    ) -> tuple[Candidates, bool]:
        """The candidates, and whether the whole frame was searched or only around the tracks."""
        card, searched = self._model.card, self._scheduler.begin_frame(time, camera)
        if card.verify is None:
            return suppress(unverified(card, scan(self._model, frame, SHAPES)), card), searched
        self._history.add(frame.luma, time, camera)
        followed = _worth_following(predicted, frame.size)
        if searched:
            proposals, objectness = self._propose(frame, followed)
        else:
            proposals, objectness = followed.plain(), np.full(len(followed), np.nan)
        chosen = self._scheduler.for_verifier(proposals, followed)
        found = self._classify(frame, proposals[chosen], objectness[chosen])
        self._scheduler.note(proposals.boxes[chosen], found.scores)
        found = suppress(found[found.scores > _FLOOR], card)
        if self._classifiers.has_expert and (
            rows := self._scheduler.for_expert(found, followed, len(card.classes))
        ):
            found.expert[rows] = self._classifiers.expert(frame, found.boxes[rows])
        return found, searched

    def _propose(self, frame: Planes, followed: Predicted) -> tuple[Detections, Floats]:
        """The scanner's boxes, with those of motion and of the tracks where it has none."""
        shapes, moving = scan(self._model, frame, SHAPES), self._moving()
        twins = nearest(moving.boxes, shapes.boxes)
        scores = shapes.scores.copy()
        np.maximum.at(scores, twins[twins >= 0], moving.scores[twins >= 0])
        proposals = replace(shapes, scores=scores) + moving[twins < 0]
        proposals += followed[nearest(followed.boxes, proposals.boxes) < 0]
        return proposals, np.pad(shapes.scores, (0, len(proposals) - len(shapes)))

    def _moving(self) -> Detections:
        if not self._history or not len(peaks := self._history.peaks(PEAKS)):
            return Detections.of([], [])
        corners, logits = self._classifiers.motion(self._history, peaks)
        found = Detections.of(corners, sigmoid(logits))
        found = found[found.scores > _FLOOR]
        return found[boxes.suppress(found.boxes, found.scores, max_iou=0.1)]

    def _classify(self, frame: Planes, proposals: Detections, objectness: Floats) -> Candidates:
        if not proposals:
            return unverified(self._model.card, proposals)
        corners, logits = self._classifiers.verify(frame, proposals.boxes)
        motion: Floats = np.full(len(proposals), np.nan)
        if self._history:
            moving, motion = self._classifiers.motion(self._history, proposals.boxes)
            specks = (boxes.longest_sides(moving) < _SPECK) & (motion > logits.max(axis=1))
            corners[specks] = moving[specks]
        return verified(self._model.card, frame.size, corners, objectness, motion, logits)


def _worth_following(predicted: Predicted, size: tuple[int, int]) -> Predicted:
    inside = replace(predicted, boxes=boxes.clip(predicted.boxes, *size))
    promising = (inside.tracks != NO_TRACK) | (inside.scores > _WORTH_FOLLOWING)
    return inside[promising & (boxes.sizes(inside.boxes).min(axis=1) >= 1)]

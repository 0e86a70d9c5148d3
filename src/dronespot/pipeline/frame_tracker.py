"""One video's or camera's frames to tracked detections."""

import math
from dataclasses import dataclass, replace

import numpy as np

from dronespot.core import boxes
from dronespot.core.detections import NO_TRACK, Detections
from dronespot.inference.model import Model
from dronespot.media.images import Picture, as_pixels
from dronespot.media.resample import Pyramid
from dronespot.pipeline.shortlist import CONSIDERED, Shortlist
from dronespot.tracking.camera_motion import Landmarks, Motion, camera_motion
from dronespot.tracking.lookout import Lookout
from dronespot.tracking.tracker import Tracker

_TRACK_FLOOR = 0.1  # a verified score under this neither starts nor feeds a track
_LARGE_FRAME = 1_000_000  # pixels
_SCAN_INTERVAL = 0.06  # seconds between scans of large frames; two frames at 30 a second
_WORTH_FOLLOWING = 0.35


@dataclass(frozen=True)
class PreparedFrame:
    """The work on a frame that needs no model and no past, and so can be done on another thread."""

    pyramid: Pyramid
    landmarks: Landmarks | None

    @classmethod
    def of(cls, picture: Picture) -> "PreparedFrame":
        pyramid = Pyramid(as_pixels(picture))
        return cls(pyramid, Landmarks.of(pyramid))


class FrameTracker:
    """Made by `Detector.tracker()`. It keeps no reference to the frames that it is given."""

    def __init__(
        self, model: Model, threshold: float, full_scan: bool, lookout: Lookout | None
    ) -> None:
        self._model, self._threshold, self._full_scan = model, threshold, full_scan
        self._tracker = Tracker(model.card.threshold)
        self._lookout = lookout
        self._shortlist = Shortlist()
        self._landmarks: Landmarks | None = None
        self._scanned = -math.inf

    def update(self, frame: Picture | PreparedFrame, time: float) -> Detections:
        """The drones in the next frame, best first. `time` is in seconds, on any steady clock."""
        frame = frame if isinstance(frame, PreparedFrame) else PreparedFrame.of(frame)
        camera = camera_motion(self._landmarks, frame.landmarks)
        self._tracker.advance(time, camera)
        self._landmarks = frame.landmarks

        if self._may_skip_scan(frame.pyramid, time):
            verified = self._follow(frame.pyramid)
        else:
            verified, self._scanned = self._search(frame.pyramid, time, camera), time

        found = self._tracker.match(self._model.distinct(verified[verified.scores > _TRACK_FLOOR]))
        if self._lookout:
            found = self._lookout.update(found, time, frame.pyramid.size, camera)
        return found[found.scores >= self._threshold].best_first()

    def _may_skip_scan(self, frame: Pyramid, time: float) -> bool:
        large = frame.width * frame.height > _LARGE_FRAME
        fresh = 0 < time - self._scanned < _SCAN_INTERVAL
        return large and fresh and not self._full_scan and self._model.card.verify is not None

    def _search(self, frame: Pyramid, time: float, camera: Motion) -> Detections:
        """The scan's shortlist, and the places where a confirmed track expects its drone."""
        candidates = self._model.scan(frame, CONSIDERED)
        if self._model.card.verify is None:
            return candidates
        candidates = self._shortlist.choose(candidates, time, camera)
        expected = self._expected(frame)
        unmet = (boxes.iou(expected.boxes, candidates.boxes) < 0.2).all(axis=1)
        overlooked = expected[unmet & (expected.tracks != NO_TRACK)]
        floor = np.full(len(overlooked), self._model.card.scan.floor)
        candidates += replace(overlooked, scores=floor)
        verified = self._model.verify(frame, candidates)
        self._shortlist.note(candidates, verified.scores, time)
        return verified

    def _follow(self, frame: Pyramid) -> Detections:
        """Only the promising tracks. Without a scan's word, a score can fall but not rise."""
        expected = self._expected(frame)
        expected = expected[expected.scores > _WORTH_FOLLOWING]
        verified = self._model.verify(frame, replace(expected, scores=np.ones(len(expected))))
        verified = replace(verified, scores=np.minimum(verified.scores, expected.scores))
        return verified[verified.scores > _WORTH_FOLLOWING]

    def _expected(self, frame: Pyramid) -> Detections:
        expected = self._tracker.expected()
        expected = replace(expected, boxes=boxes.clip(expected.boxes, *frame.size))
        return expected[boxes.sizes(expected.boxes).min(axis=1) >= 2]

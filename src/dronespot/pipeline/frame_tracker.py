"""One video's or camera's frames to tracked detections."""

from dataclasses import dataclass

import numpy as np

from dronespot.core import boxes
from dronespot.core.detections import Detections
from dronespot.inference.model import MAX_CANDIDATES, Model
from dronespot.media.images import Picture, as_pixels
from dronespot.media.resample import Pyramid
from dronespot.pipeline.shortlist import CONSIDERED, Shortlist
from dronespot.tracking.camera_motion import Landmarks, camera_motion
from dronespot.tracking.lookout import Lookout
from dronespot.tracking.tracker import Tracker

_TRACK_FLOOR = 0.1  # a verified score under this neither starts nor feeds a track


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

    def update(self, frame: Picture | PreparedFrame, time: float) -> Detections:
        """The drones in the next frame, best first. `time` is in seconds, on any steady clock."""
        frame = frame if isinstance(frame, PreparedFrame) else PreparedFrame.of(frame)
        camera = camera_motion(self._landmarks, frame.landmarks)
        self._tracker.advance(time, camera)
        self._landmarks = frame.landmarks

        limit = MAX_CANDIDATES if self._full_scan else CONSIDERED
        candidates = self._model.scan(frame.pyramid, limit)
        if self._model.card.verify:
            if not self._full_scan:
                candidates = self._shortlist.choose(candidates, time, camera)
            candidates += self._overlooked(candidates, frame.pyramid)
        verified = self._model.verify(frame.pyramid, candidates)
        if not self._full_scan:
            self._shortlist.note(candidates, verified.scores, time)

        found = self._tracker.match(self._model.distinct(verified[verified.scores > _TRACK_FLOOR]))
        if self._lookout:
            found = self._lookout.update(found, time, frame.pyramid.size, camera)
        return found[found.scores >= self._threshold].best_first()

    def _overlooked(self, candidates: Detections, frame: Pyramid) -> Detections:
        """Where a track expects its drone and the scan offers nothing."""
        expected = boxes.clip(self._tracker.expected(), *frame.size)
        expected = expected[boxes.sizes(expected).min(axis=1) >= 2]
        expected = expected[(boxes.iou(expected, candidates.boxes) < 0.2).all(axis=1)]
        return Detections.of(expected, np.full(len(expected), self._model.card.scan.floor))

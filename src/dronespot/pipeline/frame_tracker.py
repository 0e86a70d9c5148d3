"""One video's or camera's frames to tracked detections."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dronespot.core import boxes
from dronespot.core.detections import Detections, Verified
from dronespot.inference.candidates import STRONG
from dronespot.inference.model import Model
from dronespot.media.images import Picture, as_pixels
from dronespot.media.resample import Pyramid
from dronespot.pipeline.movers import raise_movers
from dronespot.pipeline.shortlist import CONSIDERED, Shortlist, is_near
from dronespot.tracking.backdrop import FIXED, Backdrop
from dronespot.tracking.camera_motion import Landmarks, Motion, camera_motion
from dronespot.tracking.evidence import Judging
from dronespot.tracking.lookout import Lookout
from dronespot.tracking.tracker import Tracker

_TRACK_FLOOR = 0.1  # a verified score under this neither starts nor feeds a track
_LARGE_FRAME = 1_000_000  # pixels
_SCAN_INTERVAL = 0.101  # seconds at most between scans of large frames; three at 29.97 a second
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
        card = model.card
        rule = card.verify
        weight, doubt, share = (rule.weight, rule.doubt, rule.expert) if rule else (0, 0, 0)
        judging = Judging(weight, doubt, card.classes, card.look_alikes, len(model.labels), share)
        self._has_expert = share > 0
        self._tracker = Tracker(card.threshold, judging)
        self._lookout = lookout
        self._shortlist, self._backdrop = Shortlist(), Backdrop()
        self._landmarks: Landmarks | None = None
        self._scanned = self._time = -math.inf

    def update(self, frame: Picture | PreparedFrame, time: float) -> Detections:
        """The drones in the next frame, best first. `time` is in seconds, on any steady clock."""
        frame = frame if isinstance(frame, PreparedFrame) else PreparedFrame.of(frame)
        camera = camera_motion(self._landmarks, frame.landmarks)
        self._tracker.advance(time, camera)
        self._backdrop.follow_camera(camera)
        self._landmarks = frame.landmarks

        searched, self._time = not self._may_skip_scan(frame.pyramid, time), time
        if searched:
            self._backdrop.show(frame.pyramid, time)
            verified, self._scanned = self._search(frame.pyramid, time, camera), time
        else:
            verified = self._model.verify(
                frame.pyramid, self._expected(frame.pyramid, _WORTH_FOLLOWING)
            )

        # What is clearly there but no drone is tracked too: it may be on a collision course.
        # Between scans a presence is only remembered, and would keep a track on empty sky.
        kept = (verified.scores > _TRACK_FLOOR) | (searched & (verified.presence > STRONG))
        verified = self._model.distinct(verified[kept])
        fixed = searched and self._backdrop.changes(verified.boxes) < FIXED
        expert = partial(self._model.consult, frame.pyramid) if self._has_expert else None
        found = self._tracker.match(verified, searched, expert, fixed)
        if self._lookout:
            return self._lookout.update(found, time, frame.pyramid.size, camera).best_first()
        return found[found.scores >= self._threshold].best_first().plain()

    def _may_skip_scan(self, frame: Pyramid, time: float) -> bool:
        """Whether a scan of the next frame, at the present rate, would still be in time."""
        large = frame.width * frame.height > _LARGE_FRAME
        fresh = 0 < time - self._time <= self._scanned + _SCAN_INTERVAL - time
        return large and fresh and not self._full_scan and self._model.card.verify is not None

    def _search(self, frame: Pyramid, time: float, camera: Motion) -> Verified:
        """The scan's shortlist, and the places where a confirmed track expects its drone."""
        candidates = self._model.scan(frame, CONSIDERED)
        if self._model.card.verify is None:
            return self._model.verify(frame, candidates)
        expected = self._expected(frame)
        overlooked = expected[~is_near(expected.boxes, candidates.boxes)]
        floor = np.full(len(overlooked), self._model.card.scan.floor)
        candidates = raise_movers(candidates, self._backdrop) + replace(overlooked, scores=floor)
        followed = self._expected(frame, _WORTH_FOLLOWING).boxes
        candidates = self._shortlist.choose(candidates, followed, time, camera)
        verified = self._model.verify(frame, candidates)
        self._shortlist.note(candidates, verified.scores, time)
        return verified

    def _expected(self, frame: Pyramid, promising: float = math.inf) -> Detections:
        expected = self._tracker.expected(promising)
        expected = replace(expected, boxes=boxes.clip(expected.boxes, *frame.size))
        return expected[boxes.sizes(expected.boxes).min(axis=1) >= 2]

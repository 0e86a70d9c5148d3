"""How a video's work is spent: when to scan, and which crops each classifier gets."""

import math

import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Floats, Ints
from dronespot.core.detections import Candidates, Detections, Predicted
from dronespot.core.homography import Homography
from dronespot.detection.candidates import STRONG

BUDGET = 8
"""The verifier's crops in a frame, beyond which it gets only strong proposals and tracks."""

_SCAN_INTERVAL = 0.101  # seconds at most between scans; three frames at 29.97 a second

_REJECTED = 0.15  # a verified score under this marks a place as clutter
_RESPITE = 0.5  # seconds until such a place has its full priority again
_NOT_YET = 0.15  # a lower priority is left alone, even if there is room
_SAME_PLACE = 0.5  # IoU

_RATE, _BURST = 5.0, 3  # the expert's crops a second, and how many can be saved up
_FIRST_WAIT, _LONGEST_WAIT = 0.3, 2.0  # seconds between its looks at a track; each wait doubles
_PROMISING = 0.3


def nearest(these: Boxes, those: Boxes) -> Ints:
    """For each of `these`, the index of one of `those` on the same object, or -1."""
    margin = np.array([-3, -3, 3, 3])  # px, without which specks would never overlap
    overlaps = boxes.iou(these + margin, those + margin)
    return np.asarray(np.column_stack([np.full(len(these), 0.2), overlaps]).argmax(axis=1) - 1)


class Scheduler:
    def __init__(self, full_scan: bool) -> None:
        self._full_scan = full_scan
        self._time = self._scanned = self._paid_until = -math.inf
        self._rejected: Boxes = np.empty((0, 4))
        self._rejected_at: Floats = np.empty(0)
        self._expert_due: dict[int, tuple[float, float]] = {}  # by track: when, and the last wait

    def begin_frame(self, time: float, camera: Homography) -> bool:
        """Whether to scan it: if a scan of the next frame, at the present rate, would be late."""
        may_wait = 0 < time - self._time <= self._scanned + _SCAN_INTERVAL - time
        if time < self._time:
            self._paid_until, self._expert_due = -math.inf, {}
        self._time = time
        recent = (self._rejected_at <= time) & (time < self._rejected_at + _RESPITE)
        self._rejected = camera.boxes(self._rejected[recent])
        self._rejected_at = self._rejected_at[recent]
        if may_wait and not self._full_scan:
            return False
        self._scanned = time
        return True

    def for_verifier(self, proposals: Detections, followed: Predicted) -> Ints:
        """Tracks come first. Clutter takes turns: a lamp just rejected waits behind the new."""
        same = boxes.iou(proposals.boxes, self._rejected) > _SAME_PLACE
        waited = (self._time - self._rejected_at) / _RESPITE
        rested = np.where(same, waited, 1).min(axis=1, initial=1)
        tracked = nearest(proposals.boxes, followed.boxes) >= 0
        priority = np.where(tracked, 1, proposals.scores * rested)
        order = np.argsort(-priority, kind="stable")
        return order[priority[order] > _NOT_YET][: max(BUDGET, (priority > STRONG).sum())]

    def note(self, proposed: Boxes, scores: Floats) -> None:
        """What the verifier made of them."""
        rejected = proposed[scores < _REJECTED]
        self._rejected = np.concatenate([self._rejected, rejected])
        self._rejected_at = np.append(self._rejected_at, np.full(len(rejected), self._time))

    def for_expert(self, found: Candidates, followed: Predicted, classes: int) -> list[int]:
        """At most one track: the likeliest drone that it has not seen, or who waited longest."""
        never = -math.inf, 0.0
        due = self._expert_due = {s: self._expert_due.get(s, never) for s in followed.serials}
        tracks = nearest(found.boxes, followed.boxes)
        claims = [
            (due[serial][0], -found.logits[row, :classes].max(), row, serial)
            for row in np.flatnonzero((tracks >= 0) & (found.scores > _PROMISING))
            if due[serial := followed.serials[tracks[row]]][0] <= self._time
        ]
        if not claims or self._paid_until > self._time + (_BURST - 1) / _RATE:
            return []
        *_, row, serial = min(claims)
        wait = min(_LONGEST_WAIT, 2 * due[serial][1] or _FIRST_WAIT)
        due[serial] = self._time + wait, wait
        self._paid_until = max(self._paid_until, self._time) + 1 / _RATE
        return [int(row)]

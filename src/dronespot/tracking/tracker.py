"""Matching each frame's detections to tracks, by distance from where each track is expected.

Overlap, which most trackers match by, fails for drones: a small one moves more than its own width.
"""

import math
from dataclasses import replace
from itertools import count

import numpy as np
from scipy.optimize import linear_sum_assignment

from dronespot.core import boxes
from dronespot.core.arrays import Floats
from dronespot.core.detections import NO_TRACK, Detections
from dronespot.core.errors import InputError
from dronespot.tracking.camera_motion import STILL, Motion
from dronespot.tracking.track import Track

_HITS_TO_CONFIRM = 3
_GATE = 3.5  # standard deviations of the prediction
_MAX_REACH, _MAX_REACH_PER_SIZE = 150.0, 4.0  # px, however long a track was unseen
_MAX_GROWTH = 3.0
_IMPOSSIBLE = 1e6


class Tracker:
    """A track gets its id once it has three detections and a score of `confirm_score`."""

    def __init__(self, confirm_score: float = 0.5) -> None:
        self._confirm_score = confirm_score
        self._tracks: list[Track] = []
        self._ids = count(1)
        self._time = -math.inf

    def __len__(self) -> int:
        return len(self._tracks)

    def update(self, found: Detections, time: float, camera: Motion = STILL) -> Detections:
        """The same detections, with ids, and with scores that draw on their tracks' past."""
        self.advance(time, camera)
        return self.match(found)

    def advance(self, time: float, camera: Motion = STILL) -> None:
        """Move every track to where it is expected at `time`. A clock set back ends them all."""
        if not math.isfinite(time):
            raise InputError(f"time must be a finite number of seconds, got {time}")
        if time < self._time:
            self._tracks = []
        for track in self._tracks:
            track.advance(time - self._time, camera)
        self._tracks = [track for track in self._tracks if not track.is_lost]
        self._time = time

    def expected(self) -> Detections:
        """Where each track should be, with the score of its last detection."""
        tracks = self._tracks
        found = Detections.of([t.box for t in tracks], [t.latest_score for t in tracks])
        return replace(found, tracks=np.array([track.id for track in tracks], int))

    def match(self, found: Detections) -> Detections:
        owners = self._assign(found)
        for track in set(self._tracks) - set(owners.values()):
            track.miss()
        for row, (box, score) in enumerate(zip(found.boxes, found.scores.tolist(), strict=True)):
            if row in owners:
                owners[row].hit(box, score)
            else:
                owners[row] = Track(box, score)
                self._tracks.append(owners[row])
            self._confirm(owners[row])
        tracks = [owners[row] for row in range(len(found))]
        scores, ids = [track.score for track in tracks], [track.id for track in tracks]
        return replace(found, scores=np.array(scores, float), tracks=np.array(ids, int))

    def _confirm(self, track: Track) -> None:
        sure = track.hits >= _HITS_TO_CONFIRM and track.score >= self._confirm_score
        if sure and track.id == NO_TRACK:
            track.id = next(self._ids)

    def _assign(self, found: Detections) -> dict[int, Track]:
        """The track of each detection that has one. Confirmed tracks choose first."""
        owners: dict[int, Track] = {}
        for confirmed in (True, False):
            tracks = [track for track in self._tracks if (track.id != NO_TRACK) == confirmed]
            rows = [row for row in range(len(found)) if row not in owners]
            if tracks and rows:
                costs = _costs(tracks, found[rows])
                for t, r in zip(*linear_sum_assignment(costs), strict=True):
                    if costs[t, r] < _IMPOSSIBLE:
                        owners[rows[r]] = tracks[t]
        return owners


def _costs(tracks: list[Track], found: Detections) -> Floats:
    """(tracks, detections): roughly the negative log likelihood that the two are one object."""
    position = np.array([[track.filter.position] for track in tracks])
    variance = np.array([[track.filter.miss_variance(track.size)] for track in tracks])
    size = np.array([[track.size] for track in tracks])
    score = np.array([[track.score] for track in tracks])
    distance = np.abs(boxes.centres(found.boxes) @ (1, 1j) - position)
    growth = np.abs(np.log((boxes.longest_sides(found.boxes) + 4) / (size + 4)))
    reach = np.minimum(_GATE * np.sqrt(variance) + size, _MAX_REACH + _MAX_REACH_PER_SIZE * size)
    # The heavy tail lets a jolt of the camera cost little more than an ordinary miss.
    cost = 3 * np.log1p(distance**2 / (4 * variance)) + np.log(variance) + 4 * growth**2
    cost += 4 * np.abs(found.scores - score)
    return np.where((distance <= reach) & (growth <= math.log(_MAX_GROWTH)), cost, _IMPOSSIBLE)

"""Matching each frame's detections to tracks, by distance from where each track is expected.

Overlap, which most trackers match by, fails for drones: a small one moves more than its own width.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress, count

import numpy as np
import scipy  # which loads `optimize` on first use, after a video's first result

from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Flags, Floats, Ints
from dronespot.core.detections import NO_TRACK, Detections, Verified
from dronespot.core.errors import InputError
from dronespot.tracking.camera_motion import Motion
from dronespot.tracking.evidence import Judging, Look
from dronespot.tracking.referrals import Referrals
from dronespot.tracking.track import Track

_HITS_TO_CONFIRM = 3
_GATE = 3.5  # standard deviations of the prediction
_MAX_REACH, _MAX_REACH_PER_SIZE = 150.0, 4.0  # px, however long a track was unseen
_MAX_GROWTH = 3.0
_MAX_HOP = 0.75  # sizes from where a track was last seen to something that has not moved
_IMPOSSIBLE = 1e6
_PASSING = 1.0  # sizes a second between two objects; slower, one may be a second track of the other


@dataclass(frozen=True, eq=False)
class Tracked(Detections):
    serials: Ints
    """Tell all tracks apart, also those that have no id."""
    presence: Floats
    """The scan's score, pooled along the track."""


class Tracker:
    """A track gets its id once it has three detections and a score of `confirm_score`."""

    def __init__(self, confirm_score: float, judging: Judging) -> None:
        self._confirm_score, self._judging = confirm_score, judging
        self._tracks: list[Track] = []
        self._ids, self._serials = count(1), count()
        self._referrals = Referrals(confirm_score)
        self._time = -math.inf

    def __len__(self) -> int:
        return len(self._tracks)

    def advance(self, time: float, camera: Motion) -> None:
        """Move every track to where it is expected at `time`. A clock set back ends them all."""
        if not math.isfinite(time):
            raise InputError(f"time must be a finite number of seconds, got {time}")
        if time < self._time:
            self._tracks, self._referrals = [], Referrals(self._confirm_score)
        for track in self._tracks:
            track.advance(time - self._time, camera)
        self._tracks = [track for track in self._tracks if not track.is_lost]
        self._time = time

    def expected(self, promising: float = math.inf) -> Detections:
        """Where the confirmed tracks should be, and those whose recent score is over `promising`.

        Their scores are what the scan gave them so far.
        """
        tracks = [t for t in self._tracks if t.id != NO_TRACK or t.recent_score > promising]
        return Detections.of([t.box for t in tracks], [t.evidence.presence for t in tracks])

    def match(
        self,
        found: Verified,
        searched: bool = True,
        expert: Callable[[Boxes], Floats] | None = None,
        fixed: Flags | bool = False,
    ) -> Tracked:
        """The same detections, with ids, and scores and labels that draw on their tracks' past.

        Unless the whole frame was `searched`, a track that is absent has not been missed.
        The `expert` gives its log odds for boxes of this frame, and is asked only now and then.
        What is known to be `fixed` to the scene joins no track that comes from elsewhere.
        """
        owners = self._assign(found, np.broadcast_to(fixed, len(found)))
        for track in set(self._tracks) - set(owners.values()) if searched else ():
            track.miss()
        passing = _passing([track for track in self._tracks if track.id != NO_TRACK])
        looks = map(Look, found.presence.tolist(), found.verdicts)
        for row, seen in enumerate(zip(found.boxes, found.scores.tolist(), looks, strict=True)):
            if row in owners:
                owners[row].hit(*seen, shared=owners[row] in passing)
            else:
                owners[row] = Track(next(self._serials), *seen, self._judging)
                self._tracks.append(owners[row])
        tracks = [owners[row] for row in range(len(found))]
        if expert and (due := self._referrals.choose(tracks, self._time)) is not None:
            tracks[due].evidence.add_opinion(expert(found.boxes[[due]])[0])
        verdicts = [track.evidence.verdict() for track in tracks]
        for track, (_, score) in zip(tracks, verdicts, strict=True):
            is_due = track.id == NO_TRACK and track.evidence.looks >= _HITS_TO_CONFIRM
            if is_due and score >= self._confirm_score:
                track.id = next(self._ids)
        return Tracked(
            found.boxes,
            np.array([score for _, score in verdicts], float),
            np.array([label for label, _ in verdicts], str)
            if self._judging.weight
            else found.labels,
            np.array([track.id for track in tracks], int),
            np.array([track.serial for track in tracks], int),
            np.array([track.evidence.presence for track in tracks], float),
        )

    def _assign(self, found: Detections, fixed: Flags) -> dict[int, Track]:
        """The track of each detection that has one. Confirmed tracks choose first."""
        owners: dict[int, Track] = {}
        for confirmed in (True, False):
            tracks = [track for track in self._tracks if (track.id != NO_TRACK) == confirmed]
            rows = [row for row in range(len(found)) if row not in owners]
            if tracks and rows:
                costs = _costs(tracks, found[rows], fixed[rows])
                for t, r in zip(*scipy.optimize.linear_sum_assignment(costs), strict=True):
                    if costs[t, r] < _IMPOSSIBLE:
                        owners[rows[r]] = tracks[t]
        return owners


def _passing(tracks: list[Track]) -> set[Track]:
    """Those that are crossing another just now, so that one box may hold both."""
    if len(tracks) < 2:
        return set()
    corners = np.array([track.box for track in tracks])
    velocity = np.array([track.filter.velocity for track in tracks])
    size = boxes.longest_sides(corners)
    alike = np.maximum.outer(size, size) < _MAX_GROWTH * np.minimum.outer(size, size)
    brisk = np.abs(velocity[:, None] - velocity) > _PASSING * size
    reach = boxes.scaled(corners, 1.3)
    near = boxes.intersections(reach, reach) > 0
    return set(compress(tracks, (alike & brisk & near).any(axis=1)))


def _costs(tracks: list[Track], found: Detections, fixed: Flags) -> Floats:
    """(tracks, detections): roughly the negative log likelihood that the two are one object."""
    position = np.array([[track.filter.position] for track in tracks])
    variance = np.array([[track.filter.miss_variance(track.size)] for track in tracks])
    size = np.array([[track.size] for track in tracks])
    score = np.array([[track.recent_score] for track in tracks])
    last_seen = np.array([[track.last_seen] for track in tracks])
    places = boxes.centres(found.boxes) @ (1, 1j)
    distance = np.abs(places - position)
    growth = np.abs(np.log((boxes.longest_sides(found.boxes) + 4) / (size + 4)))
    reach = np.minimum(_GATE * np.sqrt(variance) + size, _MAX_REACH + _MAX_REACH_PER_SIZE * size)
    # The heavy tail lets a jolt of the camera cost little more than an ordinary miss.
    cost = 3 * np.log1p(distance**2 / (4 * variance)) + np.log(variance) + 4 * growth**2
    cost += 4 * np.abs(found.scores - score)
    hops = fixed & (np.abs(places - last_seen) > _MAX_HOP * (size + 4))
    possible = (distance <= reach) & (growth <= math.log(_MAX_GROWTH)) & ~hops
    return np.where(possible, cost, _IMPOSSIBLE)

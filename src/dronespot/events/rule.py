"""From detections to visits: when a drone has surely come, and when it has gone.

An object gathers evidence while it is seen: seconds, times its margin
`(score - threshold) / (1 - threshold)`. With enough, it begins a visit or joins one. Objects are
told apart by their track ids and, where a track breaks or there is none, by their places.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Boxes
from dronespot.core.detections import NO_TRACK, Detections

_EVIDENCE = 0.25
_LEAST_MARGIN = 0.1  # so that whatever reaches the threshold begins a visit in 2.5 s
_UNTRACKED_WEIGHT = 0.25  # slow cameras and low thresholds give detections without a track
_LEAST_SIGHTINGS = 3
_MAX_STEP = 1.0  # seconds that one frame can count for
_FORGET = 2.0  # seconds after which an unseen object that began no visit is forgotten
_SLOW = 0.5  # seconds between frames, in which a drone may get anywhere
_TOGETHER = 1.0  # seconds within which drones that arrive share a visit
_NEAR, _SAME_PLACE = 3.0, 1.0  # in an object's own sizes
_LEAST_SIZE = 16.0  # pixels; a smaller box jitters as much as this one
_MAX_VISITS = 8  # at one time; the rest of a swarm joins the last


@dataclass(eq=False)
class Target:
    """One object."""

    origin: Boxes
    box: Boxes
    first_seen: float
    last_seen: float
    track: int = NO_TRACK
    sightings: int = 0
    evidence: float = 0.0
    has_moved: bool = False
    is_silenced: bool = False
    visit: "Visit | None" = None


@dataclass(eq=False)
class Visit:
    subject: Target
    """The object that began it."""
    start: float
    last_seen: float
    found: Detections = field(default_factory=lambda: Detections.of([], []))
    """Its drones in the latest frame."""


class Changes(NamedTuple):
    began: list[Visit]
    ended: list[Visit]


class EventRule:
    """For one camera or video. Times are seconds on any steady clock."""

    def __init__(self, threshold: float, gap: float) -> None:
        self.threshold, self._gap = threshold, gap
        self.visits: list[Visit] = []
        """Those that have not ended."""
        self._targets: list[Target] = []
        self._time = -math.inf

    def update(self, found: Detections, time: float, may_begin: bool = True) -> Changes:
        found = found[found.scores >= self.threshold].best_first()
        step, self._time = time - self._time, time
        seen = self._match(found, time, is_slow=step > _SLOW)
        for row, target in enumerate(seen):
            self._observe(target, found[row], time, step)
        ended, before = self.expire(time, step), set(self.visits)
        for target in seen:
            is_sure = target.evidence >= _EVIDENCE and target.sightings >= _LEAST_SIGHTINGS
            if may_begin and is_sure and not target.visit and not target.is_silenced:
                target.visit = self._visit_for(target, time)
                target.visit.last_seen = time
        for visit in self.visits:
            visit.found = found[np.array([target.visit is visit for target in seen], bool)]
        return Changes([visit for visit in self.visits if visit not in before], ended)

    def expire(self, time: float, step: float = 0.0) -> list[Visit]:
        """Ends the visits whose drones were not seen for the gap. Call it when frames stop."""
        ended = [visit for visit in self.visits if time - visit.last_seen > self._gap]
        self.visits = [visit for visit in self.visits if visit not in ended]

        def is_remembered(target: Target) -> bool:
            known = target.visit or target.is_silenced
            return time - target.last_seen <= (self._gap if known else max(_FORGET, 1.5 * step))

        self._targets = list(filter(is_remembered, self._targets))
        return ended

    def silence(self, visit: Visit) -> None:
        """Ends a visit whose subject is no drone. Any other object in it begins one of its own."""
        self.visits.remove(visit)
        for target in self._targets:
            if target.visit is visit:
                target.visit, target.is_silenced = None, target is visit.subject

    def forget_tracks(self) -> None:
        """The next ids come from a new tracker."""
        for target in self._targets:
            target.track = NO_TRACK

    def _match(self, found: Detections, time: float, is_slow: bool) -> list[Target]:
        """An object for each row: the one with its track id, the nearest, or a new one."""
        by_track = {target.track: target for target in self._targets if target.track != NO_TRACK}
        matches = {
            row: by_track.pop(track)
            for row, track in enumerate(found.tracks.tolist())
            if track in by_track
        }
        free = [target for target in self._targets if target not in matches.values()]
        pairs = [
            (_distance(target.box, found.boxes[row]), row, target)
            for row in set(range(len(found))) - set(matches)
            for target in free
        ]
        for distance, row, target in sorted(pairs, key=lambda pair: pair[0]):
            reach = _SAME_PLACE if target.is_silenced else math.inf if is_slow else _NEAR
            if distance < reach and row not in matches and target not in matches.values():
                matches[row] = target
        for row in set(range(len(found))) - set(matches):
            matches[row] = Target(found.boxes[row], found.boxes[row], time, time)
            self._targets.append(matches[row])
        return [matches[row] for row in range(len(found))]

    def _observe(self, target: Target, seen: Detections, time: float, step: float) -> None:
        [box], [score], [track] = seen.boxes, seen.scores.tolist(), seen.tracks.tolist()
        margin = (score - self.threshold) / max(1 - self.threshold, 1e-6)
        weight = max(margin * (_UNTRACKED_WEIGHT if track == NO_TRACK else 1), _LEAST_MARGIN)
        target.evidence += weight * min(time - target.last_seen, step, _MAX_STEP)
        target.sightings += 1
        target.box, target.track, target.last_seen = box, track, time
        if not target.has_moved and _distance(target.origin, box) > _NEAR:
            # What was silenced where it stood and then flies off is another object.
            target.has_moved, target.is_silenced = True, False
        if target.visit:
            target.visit.last_seen = time

    def _visit_for(self, target: Target, time: float) -> Visit:
        for visit in self.visits:
            # A flying drone that was lost may turn up anywhere. A standing thing does not.
            was_lost = visit.last_seen < target.first_seen and visit.subject.has_moved
            if was_lost or time - visit.start <= _TOGETHER:
                return visit
        if len(self.visits) < _MAX_VISITS:
            self.visits.append(Visit(target, time, time))
        return self.visits[-1]


def _distance(old: Boxes, new: Boxes) -> float:
    """Between the centres, in the old box's size, plus the octaves between the sizes."""
    before, after = (max(float(boxes.longest_sides(box)), _LEAST_SIZE) for box in (old, new))
    shift = float(np.linalg.norm(boxes.centres(new) - boxes.centres(old)))
    return shift / before + abs(math.log2(after / before))

"""What a track's looks and its movement say about whether it is a drone."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dronespot.core.arrays import Floats
from dronespot.core.scores import fuse
from dronespot.tracking.camera_motion import Motion
from dronespot.tracking.course import Course, running_share

_MEMORY = 3.0  # seconds over which looks are pooled
_COURSE_MEMORY = 2.0
_LEAST, _MOST = -5.0, 7.0  # log odds that one look can count for
_FIRST_WAIT, _LONGEST_WAIT = 0.3, 2.0  # seconds between the expert's opinions; each wait doubles
_FRESH_VIEW = 0.5  # seconds of flight that show an object anew
_LARGE = 64, 128  # px; beyond, looks are enough, and a box that wanders on a scene is no flight
_FLYING = 0.8  # the presence of whatever flies: it is surely no smudge

_SETTLING = 10.0  # seconds in which an object's home follows it, so that slow drift is no flight
_RESTING = 60.0  # seconds over which a flight is forgotten
_JITTER = 0.5  # of a box, in its own sizes or in doublings of its size

# Log odds of doubt, by what else the verifier thinks that it might be.
_OF_FLYING_CLUTTER = -1.0
_OF_LOOK_ALIKES = 2.0
_IF_STRAIGHT, _IF_SWERVING = 1.5, -3.0  # added to that by the course of a speck
_STRAIGHT, _SWERVING = 0.1, 0.4  # its own sizes by which it is off a straight course
_SPECK, _CLEAR = 12, 24  # px; between these, looks take over from the course


@dataclass(frozen=True)
class Judging:
    """What a model's scores mean."""

    weight: float
    """The verifier's share of a score, and 0 for a model without one."""
    doubt: float
    classes: tuple[str, ...]
    look_alikes: tuple[str, ...]
    reported: int
    """How many of the labels, from the first, a track can be called."""
    expert: float = 0.0
    """The expert's share of the log odds, once it has given its opinion."""

    @property
    def labels(self) -> tuple[str, ...]:
        """Of the verifier's verdicts."""
        return self.classes + self.look_alikes


class Look(NamedTuple):
    presence: float
    """The scan's score."""
    verdicts: Floats
    """The verifier's for each label, as log odds."""


class Evidence:
    """A lamp gives the same view in every frame, so its frames add nothing to the first.

    Something that flies, or grows as it closes in, is seen anew all the time. Its doubt shrinks,
    and its flight stands in for the scan's word that something is there. Flight rules out clutter,
    but not a bird or an aircraft. Far off these look like a drone, but they hold their course.
    """

    def __init__(self, judging: Judging, place: complex, size: float) -> None:
        self._judging, self._home, self._home_size = judging, place, size
        self._course, self._log_odds = Course(place), np.zeros(len(judging.labels))
        self.presence = self._flight = self._views = self._by_course = 0.0
        self.looks = 0
        self._opinion, self._opinions = np.zeros(len(judging.labels)), 0
        self._since_opinion = self._wait = 0.0

    @property
    def overdue(self) -> float:
        """Seconds since the expert's next opinion became due. Negative before."""
        return self._since_opinion - self._wait if self._opinions else math.inf

    def verdict(self) -> tuple[str, float]:
        """The likeliest of the reported labels, and its score."""
        judging = self._judging
        if not judging.weight:
            return judging.labels[0], self.presence
        share = judging.expert if self._opinions else 0
        pooled = self._log_odds + share * (self._opinion - self._log_odds)
        odds = pooled - self._doubts(pooled)
        best = odds[: judging.reported].argmax()
        presence = self.presence + max(0, _FLYING - self.presence) * min(1, self._views)
        return judging.labels[best], float(fuse(presence, odds[best], judging.weight))

    def _doubts(self, pooled: Floats) -> Floats:
        fixed, sought = 1 / math.sqrt(1 + self._views), len(self._judging.classes)
        doubts = np.full(len(pooled), fixed * self._judging.doubt)
        if self._judging.look_alikes:
            chances = 1 / (1 + np.exp(-pooled))
            # Of all that speaks against a class, the share that names a look-alike.
            alike = np.minimum(1, chances[sought:].sum() / (1 - chances[:sought]))
            of_clutter = np.exp(doubts[:sought] + (1 - fixed) * _OF_FLYING_CLUTTER)
            of_look_alikes = math.exp(_OF_LOOK_ALIKES + self._by_course)
            doubts[:sought] = np.log(alike * of_look_alikes + (1 - alike) * of_clutter)
        return doubts

    def follow_camera(self, camera: Motion) -> None:
        self._home, self._home_size = camera.point(self._home), self._home_size * abs(camera.turn)
        self._course.follow_camera(camera)

    def add_opinion(self, verdicts: Floats) -> None:
        """The expert's. They are few, and so are pooled apart from the verifier's."""
        self._opinions += 1
        share = _newest_share(self._opinions, self._since_opinion)
        self._opinion += share * (verdicts.clip(_LEAST, _MOST) - self._opinion)
        self._since_opinion, self._wait = 0.0, min(_LONGEST_WAIT, 2 * self._wait or _FIRST_WAIT)

    def add(self, look: Look, place: complex, size: float, seconds: float) -> None:
        """`seconds` have passed since the last look."""
        self.looks += 1
        self._since_opinion += seconds
        share = _newest_share(self.looks, seconds)
        self.presence += share * (look.presence - self.presence)
        self._log_odds = (1 - share) * self._log_odds + share * look.verdicts.clip(_LEAST, _MOST)

        self._home += running_share(seconds, _SETTLING) * (place - self._home)
        self._home_size += running_share(seconds, _SETTLING) * (size - self._home_size)
        moved = abs(place - self._home) / (size + 4)
        grown = math.log2((size + 4) / (self._home_size + 4))
        flight = min(1, max(moved, 2 * grown - _JITTER) - _JITTER)
        self._flight = max(flight, self._flight * (1 - running_share(seconds, _SETTLING)))
        self._views *= 1 - running_share(seconds, _RESTING)
        self._views += self._flight * float(np.interp(size, _LARGE, (1, 0))) * seconds / _FRESH_VIEW

        if (off := self._course.add(place, seconds)) is not None:
            odds = np.interp(off / (size + 4), (_STRAIGHT, _SWERVING), (_IF_STRAIGHT, _IF_SWERVING))
            weight = self._flight * np.interp(size, (_SPECK, _CLEAR), (1, 0))
            pull = float(weight * odds) - self._by_course
            self._by_course += running_share(seconds, _COURSE_MEMORY) * pull


def _newest_share(count: int, seconds: float) -> float:
    """Of a pool of `count`, `seconds` after the one before. While they are few, all are equal."""
    return max(1 / count, running_share(seconds, _MEMORY))

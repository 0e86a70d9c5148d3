"""What a track's looks and its movement say about whether it is a drone."""

import math
from typing import NamedTuple

from dronespot.core.scores import DOUBT, fuse
from dronespot.tracking.camera_motion import Motion

_MEMORY = 3.0  # seconds over which looks are pooled
_LEAST, _MOST = -5.0, 7.0  # log odds that one look can count for
_FRESH_VIEW = 0.5  # seconds of flight that show an object anew
_FLYING = 0.8  # the presence of whatever flies: it is surely no smudge

_SETTLING = 10.0  # seconds in which an object's home follows it, so that slow drift is no flight
_RESTING = 60.0  # seconds over which a flight is forgotten
_JITTER = 0.5  # of a box, in its own sizes or in doublings of its size


class Look(NamedTuple):
    presence: float
    """The scan's score."""
    verdict: float
    """The verifier's, as log odds."""


class Evidence:
    """A lamp gives the same view in every frame, so its frames add nothing to the first.

    Something that flies, or grows as it closes in, is seen anew all the time. Its doubt shrinks,
    and its flight stands in for the scan's word that something is there.
    """

    def __init__(self, weight: float, place: complex, size: float) -> None:
        """`weight` is the verifier's share of the score, and 0 for a model without one."""
        self._weight, self._home, self._home_size = weight, place, size
        self.presence = self._log_odds = self._flight = self._views = 0.0
        self.looks = 0

    @property
    def score(self) -> float:
        if not self._weight:
            return self.presence
        presence = self.presence + max(0, _FLYING - self.presence) * min(1, self._views)
        doubt = DOUBT / math.sqrt(1 + self._views)
        return float(fuse(presence, self._log_odds - doubt, self._weight))

    def follow_camera(self, camera: Motion) -> None:
        self._home, self._home_size = camera.point(self._home), self._home_size * abs(camera.turn)

    def add(self, look: Look, place: complex, size: float, seconds: float) -> None:
        """`seconds` have passed since the last look."""
        self.looks += 1
        share = max(1 / self.looks, _share(seconds, _MEMORY))  # a plain mean while it is young
        self.presence += share * (look.presence - self.presence)
        self._log_odds += share * (min(_MOST, max(_LEAST, look.verdict)) - self._log_odds)

        self._home += _share(seconds, _SETTLING) * (place - self._home)
        self._home_size += _share(seconds, _SETTLING) * (size - self._home_size)
        moved = abs(place - self._home) / (size + 4)
        grown = math.log2((size + 4) / (self._home_size + 4))
        flight = min(1, max(moved, 2 * grown - _JITTER) - _JITTER)
        self._flight = max(flight, self._flight * (1 - _share(seconds, _SETTLING)))
        self._views *= 1 - _share(seconds, _RESTING)
        self._views += self._flight * seconds / _FRESH_VIEW


def _share(seconds: float, span: float) -> float:
    """How much of a running mean over `span` these seconds replace."""
    return 1 - math.exp(-seconds / span)

"""Which track the expert is asked about next. One opinion costs about as much as a scan."""

import math
from collections.abc import Sequence

from dronespot.tracking.track import Track

_RATE, _BURST = 5.0, 3  # opinions a second over all tracks, and how many can be saved up
_LEAST_LOOKS = 2  # most flickers are gone after one
_PROMISING = 0.2


class Referrals:
    def __init__(self, threshold: float) -> None:
        self._threshold, self._paid_until = threshold, -math.inf

    def choose(self, tracks: Sequence[Track], time: float) -> int | None:
        """The closest call of those that have had no opinion, or else who has waited longest."""
        if self._paid_until > time + (_BURST - 1) / _RATE:
            return None
        claims = [
            (track.evidence.overdue, -abs(score - self._threshold), index)
            for index, track in enumerate(tracks)
            if track.evidence.looks >= _LEAST_LOOKS and track.evidence.overdue >= 0
            if (score := max(track.recent_score, track.evidence.verdict()[1])) > _PROMISING
        ]
        if not claims:
            return None
        self._paid_until = max(self._paid_until, time) + 1 / _RATE
        return max(claims)[-1]

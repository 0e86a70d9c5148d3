"""A stream's timestamps as times on this machine's steady clock."""

import math

_MAX_DRIFT = 1.0  # seconds
_CATCHING_UP = 3.0  # seconds in which the backlog of a stall may arrive


class StreamClock:
    """Keeps the stream's own spacing, which the network blurs, unless it strays or resets.

    A timestamp may lie `max_lead` seconds ahead, as in a stream that comes faster than it plays.
    """

    def __init__(self, max_lead: float = _MAX_DRIFT, after: float = -math.inf) -> None:
        self.last = after
        self.fell_behind = False
        """Whether packets have kept coming much later than their timestamps say."""
        self._max_lead = max_lead
        self._offset = self._stamp = self._late_since = math.inf

    def time(self, stamp: float | None, now: float) -> float:
        if stamp is not None:
            lag = now - (stamp + self._offset)
            self._late_since = min(self._late_since, now) if lag > _MAX_DRIFT else math.inf
            self.fell_behind = now - self._late_since > _CATCHING_UP
            if self.fell_behind or lag < -self._max_lead or stamp < self._stamp - _MAX_DRIFT:
                self._offset, self._late_since = now - stamp, math.inf
            self._stamp = stamp
        self.last = max(now if stamp is None else stamp + self._offset, self.last + 0.001)
        return self.last

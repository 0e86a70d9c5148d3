"""A stream's timestamps as times on this machine's steady clock."""

import math

_MAX_DRIFT = 1.0  # seconds


class StreamClock:
    """Keeps the stream's own spacing, which the network blurs, unless it strays or resets."""

    def __init__(self) -> None:
        self._offset = self._last = -math.inf
        self.fell_behind = False
        """Whether the last packet came much later than its timestamp said."""

    def time(self, stamp: float | None, now: float) -> float:
        lag = 0.0 if stamp is None else now - (stamp + self._offset)
        self.fell_behind = _MAX_DRIFT < lag < math.inf
        if stamp is not None and abs(lag) > _MAX_DRIFT:
            self._offset = now - stamp
        self._last = max(now if stamp is None else stamp + self._offset, self._last + 0.001)
        return self._last

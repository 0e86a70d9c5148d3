"""The check that a caller's times are seconds."""

import math
from time import monotonic

from dronespot.core.errors import InputError

MAX_GAP = 4.0
"""Seconds between two frames beyond which nothing can be followed from one to the other."""

_LATEST = 1e11  # seconds; as a Unix time this is the year 5138, and in milliseconds 1973


class Timebase:
    """In milliseconds, even 240 frames a second would be too far apart to track anything."""

    def __init__(self) -> None:
        self._time = self._called = math.nan
        self._leapt = False

    def check(self, time: float) -> None:
        """Refuses two leaps in a row, unless the calls really came that far apart."""
        if not abs(time) < _LATEST:
            raise InputError(f"time must be a finite number of seconds, got {time}")
        gap, waited = time - self._time, monotonic() - self._called
        leapt, self._leapt = self._leapt, gap > MAX_GAP and gap > 10 * waited
        self._time, self._called = time, monotonic()
        if leapt and self._leapt:
            raise InputError(
                f"frames are {gap:g} s apart, and tracking needs one every {MAX_GAP:g} s: give "
                "time in seconds, not in milliseconds or nanoseconds, or detect them as stills"
            )

"""See and avoid: where each track is, and whether it is closing in on a steady bearing."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Floats
from dronespot.core.detections import NO_TRACK, Detections
from dronespot.core.errors import UsageError
from dronespot.tracking.camera_motion import Motion
from dronespot.tracking.tracker import Tracked

_WINDOW, _LEAST_WINDOW = 2.0, 0.6  # seconds of a track's past that are judged
_HORIZON = 8.0  # seconds; a later contact raises no warning
_LEAST_GROWTH = 1.15  # over the window; less is within the jitter of a box
_CLEAR_GROWTH = 6.0  # times the scatter of the sizes about their trend
_CLEAR_PRESENCE = 0.35  # the pooled scan score of something that is there, if no drone
_MAX_MISS = 6.0  # in the object's own widths

UNKNOWN = "unknown"
"""The label of something on a collision course that is not taken for a drone."""


@dataclass(frozen=True, eq=False)
class Bearings(Detections):
    azimuth: Floats
    """Degrees to the right of the camera's axis."""
    elevation: Floats
    """Degrees above it."""
    seconds_to_contact: Floats
    """NaN unless the track is on a collision course."""


class Lookout:
    """For a lens without distortion. It needs neither the object's size nor its distance."""

    def __init__(self, field_of_view: float, threshold: float) -> None:
        if not 0 < field_of_view < 180:
            raise UsageError(f"the field of view must be under 180 degrees, got {field_of_view}")
        self._threshold = threshold
        self._half_width = math.tan(math.radians(field_of_view) / 2)
        self._pasts: dict[int, deque[tuple[float, complex, float]]] = {}
        self._steadied = Motion()  # takes the present frame to one of a camera that never turned

    def update(
        self, found: Tracked, time: float, size: tuple[int, int], camera: Motion
    ) -> Bearings:
        """What scores the threshold, and whatever else is on a collision course."""
        self._pasts = {
            k: past for k, past in self._pasts.items() if 0 <= time - past[-1][0] < _WINDOW
        }
        self._steadied = camera.inverse().then(self._steadied) if self._pasts else Motion()

        centres, contact = boxes.centres(found.boxes), np.full(len(found), np.nan)
        for row in np.flatnonzero((found.tracks != NO_TRACK) | (found.presence > _CLEAR_PRESENCE)):
            past = self._pasts.setdefault(found.serials[row], deque())
            width = float(boxes.longest_sides(found.boxes[row])) * abs(self._steadied.turn)
            past.append((time, self._steadied.point(complex(*centres[row])), width))
            while time - past[0][0] > _WINDOW:
                past.popleft()
            contact[row] = _seconds_to_contact(past)

        right, down = ((centres - np.divide(size, 2)) * self._half_width / (size[0] / 2)).T
        azimuth, elevation = np.degrees([np.arctan(right), np.arctan2(-down, np.hypot(1, right))])
        known = found.scores >= self._threshold
        labels = np.where(known, found.labels, UNKNOWN)
        bearings = Bearings(
            found.boxes, found.scores, labels, found.tracks, azimuth, elevation, contact
        )
        return bearings[known | np.isfinite(contact)]


def _seconds_to_contact(past: deque[tuple[float, complex, float]]) -> float:
    """Distance goes as 1/width, which at a steady speed falls in a line to 0 at contact."""
    times, places, widths = map(np.array, zip(*past, strict=True))
    ago = times - times[-1]
    if len(past) < 5 or -ago[0] < _LEAST_WINDOW:
        return math.nan
    slope, distance = np.polyfit(ago, 1 / widths, 1)
    if not 0 < distance * _LEAST_GROWTH < distance + slope * ago[0]:
        return math.nan
    if slope * ago[0] < _CLEAR_GROWTH * np.std(1 / widths - slope * ago):
        return math.nan
    seconds = float(distance / -slope)
    # Its offset from today's bearing, counted in its own widths, changes in a line too.
    drift, offset = np.polyfit(ago, (places - places[-1]) / widths, 1)
    return seconds if seconds < _HORIZON and abs(offset + drift * seconds) < _MAX_MISS else math.nan

"""See and avoid: where each track is, and whether it is closing in on a steady bearing."""

import math
from dataclasses import dataclass

import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Floats, Ints
from dronespot.core.detections import UNKNOWN, Detections
from dronespot.core.errors import UsageError
from dronespot.core.homography import Homography

_WINDOW, _LEAST_WINDOW = 2.0, 0.6  # seconds of a track's past that are judged
_HORIZON = 8.0  # seconds; a later contact raises no warning
_LEAST_GROWTH = 1.15  # over the window; less is within the jitter of a box
_CLEAR_GROWTH = 6.0  # times the scatter of the sizes about their trend
_MAY_FLY = 0.25  # the probability from which a track is watched, whatever its label
_MAX_MISS = 6.0  # in the object's own widths


@dataclass(frozen=True, eq=False)
class Bearings(Detections):
    azimuth: Floats
    """Degrees to the right of the camera's axis."""
    elevation: Floats
    """Degrees above it."""
    seconds_to_contact: Floats
    """NaN unless the track is on a collision course."""


class CollisionEstimator:
    """For a lens without distortion. It needs neither the object's size nor its distance."""

    def __init__(self, field_of_view: float, threshold: float) -> None:
        if not 0 < field_of_view < 180:
            raise UsageError(f"the field of view must be under 180 degrees, got {field_of_view}")
        self._threshold = threshold
        self._half_width = math.tan(math.radians(field_of_view) / 2)
        self._pasts: dict[int, tuple[Floats, Boxes]] = {}  # times, and boxes in the present frame

    def update(
        self,
        found: Detections,
        serials: Ints,
        flies: Floats,
        time: float,
        size: tuple[int, int],
        camera: Homography,
    ) -> Bearings:
        """What scores the threshold, and whatever else `flies` on a collision course."""
        self._pasts = {
            serial: (times[recent], camera.boxes(corners[recent]))
            for serial, (times, corners) in self._pasts.items()
            if (recent := (times <= time) & (times >= time - _WINDOW)).any()
        }
        contact = np.full(len(found), np.nan)
        for row in np.flatnonzero(flies > _MAY_FLY):
            times, corners = self._pasts.get(serials[row], (np.empty(0), np.empty((0, 4))))
            past = np.append(times, time), np.vstack([corners, found.boxes[row]])
            self._pasts[serials[row]], contact[row] = past, _seconds_to_contact(*past)

        centres = boxes.centres(found.boxes)
        right, down = ((centres - np.divide(size, 2)) * self._half_width / (size[0] / 2)).T
        azimuth, elevation = np.degrees([np.arctan(right), np.arctan2(-down, np.hypot(1, right))])
        known = found.scores >= self._threshold
        labels = np.where(known, found.labels, UNKNOWN)
        bearings = Bearings(
            found.boxes, found.scores, labels, found.tracks, azimuth, elevation, contact
        )
        return bearings[known | np.isfinite(contact)]


def _seconds_to_contact(times: Floats, corners: Boxes) -> float:
    """Distance goes as 1/width, which at a steady speed falls in a line to 0 at contact."""
    places, widths = boxes.centres(corners) @ (1, 1j), boxes.longest_sides(corners)
    ago = times - times[-1]
    if len(times) < 5 or -ago[0] < _LEAST_WINDOW:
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

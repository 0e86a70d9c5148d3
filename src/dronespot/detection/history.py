"""The last second of frames, aligned with the present one: what changed, and how it looked."""

from typing import NamedTuple

import cv2
import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Pixels
from dronespot.core.homography import STILL, Homography
from dronespot.media.resample import Pyramid, shrink

_SPACING = 0.095  # seconds between the frames that are kept
# Seconds back to the two frames compared. A slow speck needs long, and parallax allows only short.
_LAGS_AT_REST, _LAGS_MOVING = (0.4, 0.8), (0.1, 0.2)
_AT_REST = 0.015  # of the frame's width that the camera may move over the longest lag
_ALIGNED = 0.3  # px of camera motion under which a frame needs no warp

_CELL = 4  # px; peaks are sought among the largest differences of such cells
_SURROUNDINGS, _APART = 11, 5  # cells over which the usual change is taken; between two peaks
_NOISE = 1.5  # grey levels
_LEAST_PEAK = 2.0  # times the usual change
_PEAK_BOX = 10.0  # px


class _Snapshot(NamedTuple):
    time: float
    luma: Pyramid
    since: Homography
    """From that frame to the present one."""


class History:
    def __init__(self) -> None:
        self._kept: list[_Snapshot] = []
        self._compared: list[_Snapshot] = []

    def __bool__(self) -> bool:
        """Whether there is a past to compare the present with."""
        return bool(self._compared)

    def add(self, luma: Pyramid, time: float, camera: Homography) -> None:
        """Makes this the present frame. `camera` leads to it from the last one."""
        past = [
            snapshot._replace(since=snapshot.since.then(camera))
            for snapshot in self._kept
            if snapshot.time < time and snapshot.luma.size == luma.size
        ]
        while len(past) > 2 and time - past[1].time >= _LAGS_AT_REST[-1]:
            del past[0]
        due = not past or time - past[-1].time >= _SPACING
        self._present, self._compared = luma, []
        self._kept = [*past, _Snapshot(time, luma, STILL)] if due else past
        if past := [snapshot for snapshot in past if time - snapshot.time >= _SPACING]:
            at_rest = past[0].since.reach(*luma.size) < _AT_REST * luma.size[0]
            for lag in reversed(_LAGS_AT_REST if at_rest else _LAGS_MOVING):
                nearest = int(np.argmin([abs(time - lag - snapshot.time) for snapshot in past]))
                self._compared.insert(0, past[nearest])
                past = past[nearest + 1 :] or past[-1:]

    def patches(self, windows: Boxes, size: int) -> Pixels:
        """(n, size, size, 3): each window now, and that part of the scene at two earlier times."""
        patches = np.empty((len(windows), size, size, 3), np.uint8)
        past = ((s.luma, s.since.inverse().boxes(windows)) for s in self._compared)
        for channel, (luma, places) in enumerate([(self._present, windows), *past]):
            for row, window in enumerate(places):
                patches[row, :, :, channel] = luma.square(window, size)
        return patches

    def peaks(self, count: int) -> Boxes:
        """Small boxes on what differs from both earlier frames, and more than its surroundings do.

        One difference alone would also show where an object was. In wind, rain and parallax and
        after a cut the surroundings have changed too, so that little stands out.
        """
        now = self._present.level(0)
        first, second = (cv2.absdiff(now, _aligned(s, now)) for s in self._compared)
        change = np.asarray(cv2.GaussianBlur(cv2.min(first, second), (3, 3), 0), np.uint8)
        usual = cv2.boxFilter(shrink(change, _CELL), cv2.CV_32F, (_SURROUNDINGS,) * 2)
        most = cv2.dilate(change, np.ones((_CELL,) * 2, np.uint8), anchor=(0, 0))[::_CELL, ::_CELL]
        ratio = most[: len(usual), : usual.shape[1]] / (usual + np.float32(_NOISE))
        highest = cv2.dilate(ratio, np.ones((_APART,) * 2, np.uint8))
        cells = np.flatnonzero((ratio >= highest) & (ratio > _LEAST_PEAK))
        cells = cells[np.argsort(-ratio.ravel()[cells], kind="stable")[:count]]
        rows, columns = np.divmod(cells, ratio.shape[1])
        centres = (np.column_stack([columns, rows]) + 0.5) * _CELL
        return boxes.from_centres(centres, np.array(_PEAK_BOX))


def _aligned(snapshot: _Snapshot, now: Pixels) -> Pixels:
    """The earlier frame as the camera would see it now. What it lacks counts as unchanged."""
    before, size = snapshot.luma.level(0), snapshot.luma.size
    if snapshot.since.reach(*size) < _ALIGNED:
        return before
    matrix = snapshot.since.for_opencv()
    warped = cv2.warpPerspective(
        before, matrix, size, now.copy(), borderMode=cv2.BORDER_TRANSPARENT
    )
    return np.asarray(warped, np.uint8)

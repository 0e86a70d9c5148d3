"""How the whole picture moved between two frames: the camera's pan, roll and zoom."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from dronespot.core.arrays import Boxes, Flags, Floats
from dronespot.core.boxes import centres, from_centres, sizes
from dronespot.media.resample import STEP, Pyramid

Points = NDArray[np.complexfloating]
"""Places as x + iy, which makes a turn and a zoom one multiplication."""

_ROWS, _MAX_COLUMNS = 4, 7  # of the grid of patches
_MIN_PATCH, _MAX_PATCH = 16, 64
_MIN_THUMBNAIL = 96  # px on the shorter side
_MIN_TEXTURE = 1.5  # grey levels; a patch of empty sky says nothing
_MIN_PEAK = 6.0  # standard deviations of the correlation
_TOLERANCE = 0.6  # thumbnail pixels within which a patch agrees with a motion
_QUORUM = 3  # patches


@dataclass(frozen=True)
class Motion:
    """Takes the place z of something fixed to `turn * z + shift`."""

    turn: complex = 1
    shift: complex = 0

    def point(self, z: complex) -> complex:
        return self.turn * z + self.shift

    def then(self, later: "Motion") -> "Motion":
        return Motion(later.turn * self.turn, later.point(self.shift))

    def inverse(self) -> "Motion":
        return Motion(1 / self.turn, -self.shift / self.turn)

    def boxes(self, corners: Boxes) -> Boxes:
        moved = self.turn * (centres(corners) @ (1, 1j)) + self.shift
        return from_centres(np.stack([moved.real, moved.imag], -1), sizes(corners) * abs(self.turn))


STILL = Motion()


@dataclass(frozen=True)
class Landmarks:
    """The spectra of a grid of patches of one frame."""

    spectra: Points
    places: Points
    textured: Flags
    scale: int
    """Frame pixels in one patch pixel."""

    @classmethod
    def of(cls, frame: Pyramid) -> "Landmarks | None":
        """None for a frame too small to hold the grid."""
        shortest = min(frame.size)
        if shortest < _ROWS * _MIN_PATCH:
            return None
        level = max(0, math.floor(math.log(shortest / _MIN_THUMBNAIL, STEP)))
        grey, scale = frame.grey(level), STEP**level
        side = min(_MAX_PATCH, min(grey.shape) // _ROWS // 8 * 8)
        tops, lefts = (
            np.linspace(0, length - side, min(length // side, _MAX_COLUMNS)).astype(int)
            for length in grey.shape
        )
        patches = sliding_window_view(grey, (side, side))[tops[:, None], lefts]
        values = patches.reshape(-1, side, side).astype(np.float32)
        values -= values.mean(axis=(1, 2), keepdims=True)
        taper = np.hanning(side + 2)[1:-1].astype(np.float32) ** 0.5
        places = (lefts + 1j * tops[:, None]).ravel() + side / 2 * (1 + 1j)
        textured = np.diff(values).std(axis=(1, 2)) + np.diff(values, axis=1).std(axis=(1, 2))
        return cls(
            np.fft.rfft2(values * np.outer(taper, taper)), places, textured > _MIN_TEXTURE, scale
        )


def camera_motion(before: Landmarks | None, after: Landmarks | None) -> Motion:
    """The motion that most patches agree on; none if too few do, as under an empty sky."""
    if before is None or after is None or not np.array_equal(before.places, after.places):
        return STILL
    usable = before.textured & after.textured
    shifts, peaks = _phase_correlation(before.spectra[usable], after.spectra[usable])
    start, shifts = before.places[usable][peaks > _MIN_PEAK], shifts[peaks > _MIN_PEAK]
    if len(start) < _QUORUM:
        return STILL
    end = start + shifts

    # Any two patches fix a motion. Try every pair, and refit on those that agree with the best.
    a, b = np.triu_indices(len(start), 1)
    turns = ((end[a] - end[b]) / (start[a] - start[b]))[:, None]
    agree = np.abs(turns * (start - start[a, None]) + end[a, None] - end) < _TOLERANCE
    best = agree[agree.sum(axis=1).argmax()]
    if best.sum() < max(_QUORUM, len(start) / 3):
        return STILL
    if max(np.ptp(start[best].real), np.ptp(start[best].imag)) < 2 * before.spectra.shape[1]:
        return STILL  # one drone can move all four patches around a corner
    design = np.stack([start[best], np.ones(best.sum())], axis=1)
    turn, shift = np.linalg.lstsq(design, end[best], rcond=None)[0]
    return Motion(complex(turn), complex(shift) * after.scale)


def _phase_correlation(before: Points, after: Points) -> tuple[Points, Floats]:
    """Each patch's shift, to a fraction of a pixel, and how far its peak stands out."""
    cross = after * before.conj()
    # Whitening only in part keeps the weak, noisy frequencies from outvoting the rest.
    root = np.sqrt(np.abs(cross))
    surface = np.fft.irfft2(cross * (1 / (root * np.sqrt(root) + 1e-6)))
    count, side, _ = surface.shape
    patch = np.arange(count)
    y, x = np.divmod(surface.reshape(count, side * side).argmax(axis=1), side)
    peak = surface[patch, y, x]

    def refined(whole: Floats, low: Floats, high: Floats) -> Floats:
        vertex = (high - low) / (2 * (2 * peak - low - high) + 1e-9)
        return np.asarray((whole + vertex + side / 2) % side - side / 2)

    dx = refined(x, surface[patch, y, x - 1], surface[patch, y, (x + 1) % side])
    dy = refined(y, surface[patch, y - 1, x], surface[patch, (y + 1) % side, x])
    return dx + 1j * dy, peak / (surface.std(axis=(1, 2)) + 1e-9)

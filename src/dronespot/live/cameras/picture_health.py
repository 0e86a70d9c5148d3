"""Whether a camera's picture is alive, and whether it just changed as a whole."""

import math
from collections import deque

import numpy as np

from dronespot.core.arrays import Floats, Ints, Pixels

_ROWS = 120  # about as many are sampled
_CAPTIONS = 0.15  # share of the height, at the top and at the bottom, where a clock may run
_CLOCK_SHARE = 0.01  # of the picture; what changes more of it is no clock
_MOVED = 32  # grey levels; encoding the same picture again changes less
_FLAT = 1.5  # grey levels of variation; even a clear sky has more
_CUT = 20.0  # mean change in grey levels
_SETTLING = 2.0  # seconds after a cut in which no event begins
_SETTLES_EVERY = 10.0  # seconds at least, or a flickering light would never let one begin
_COVERING = 5.0  # seconds; night falls more slowly
_GRID = 12


class PictureHealth:
    """A picture may stand still or be blank for `patience` seconds."""

    def __init__(self, patience: float) -> None:
        self.fault = ""
        self._patience = patience
        self._last: Ints = np.empty(0, int)
        self._reference = self._last  # the samples when something last moved
        self._moved = self._cut = -math.inf
        self._blank_since = math.inf
        self._noise: deque[tuple[float, float]] = deque()  # when, and what share of samples changed
        self._thumbnails: deque[tuple[float, Floats]] = deque()

    def update(self, pixels: Pixels, time: float) -> None:
        stride = max(1, len(pixels) // _ROWS)
        samples = pixels[::stride, ::stride, 1].astype(np.int16)
        if samples.shape != self._last.shape:
            self._last, self._reference, self._moved = samples, samples, time
        thumbnail = _block_means(samples)
        if self._thumbnails and time - self._cut > _SETTLES_EVERY:
            self._cut = time if _differ(thumbnail, self._thumbnails[-1][1]) else self._cut
        self._thumbnails.append((time, thumbnail))
        while len(self._thumbnails) > 2 and self._thumbnails[1][0] < time - _COVERING:
            self._thumbnails.popleft()

        blank, frozen = self._is_blank(pixels, samples, time), self._is_frozen(samples, time)
        self.fault = "the picture is blank" if blank else "the picture is frozen" if frozen else ""
        self._last = samples

    def is_settling(self, time: float) -> bool:
        """After a zoom, a jump to a preset or a switch to night mode."""
        return time - self._cut < _SETTLING

    def _is_blank(self, pixels: Pixels, samples: Ints, time: float) -> bool:
        """A covered lens looks like a night sky with no star, so it is told by its sudden onset."""
        is_flat = _scene(samples).std() < _FLAT and np.ptp(_scene(pixels)[::2, ::2, 1]) < _MOVED
        before, now = self._thumbnails[0][1], self._thumbnails[-1][1]
        if not is_flat:
            self._blank_since = math.inf
        elif before.mean() - now.mean() > _CUT or before.std() - now.std() > _CUT / 2:
            self._blank_since = min(self._blank_since, time)
        return time - self._blank_since > self._patience

    def _is_frozen(self, samples: Ints, time: float) -> bool:
        """Nothing moves but a clock, and there is no sensor noise."""
        moved = np.abs(samples - self._reference) > _MOVED
        if _scene(moved).any() or moved.mean() > _CLOCK_SHARE:
            self._reference, self._moved = samples, time
        self._noise.append((time, float(_scene(samples != self._last).mean())))
        while self._noise[0][0] < time - min(self._patience, 60):
            self._noise.popleft()
        if time - self._moved <= self._patience:
            return False
        # Noise changes a little in most frames or, where frames are repeated, much in some.
        # Encoding a frozen picture changes it only around keyframes.
        usual, large = np.quantile([share for _, share in self._noise], [0.5, 0.85])
        return bool(usual < 0.02 and large < 0.25)


def _scene(picture: np.ndarray) -> np.ndarray:
    margin = int(_CAPTIONS * len(picture))
    return picture[margin : len(picture) - margin]


def _differ(one: Floats, other: Floats) -> bool:
    return bool(np.abs(one - other).mean() > _CUT)


def _block_means(samples: Ints) -> Floats:
    rows, columns = (np.linspace(0, n - 1, 4 * _GRID).astype(int) for n in samples.shape)
    return np.asarray(samples[rows][:, columns].reshape(_GRID, 4, _GRID, 4).mean(axis=(1, 3)))

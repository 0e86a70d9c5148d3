"""Whether a camera's picture is alive, and whether it just changed as a whole."""

import math
import zlib

import numpy as np

from dronespot.core.arrays import Floats
from dronespot.media.resample import Pyramid

_PATIENCE = 20.0  # seconds for which a picture may stand still or be blank
_BLANK = 1.5  # grey levels of variation; even a clear sky has more
_CUT = 20.0  # mean change in grey levels from one frame to the next
_SETTLING = 2.0  # seconds after a cut
_GRID = 12


class PictureHealth:
    def __init__(self) -> None:
        self.fault = ""
        self._checksum = 0
        self._thumbnail: Floats | None = None
        self._changed = self._textured = math.inf
        self._cut = -math.inf

    def update(self, frame: Pyramid, time: float) -> None:
        small = frame.level(1 if min(frame.size) >= 4 * _GRID else 0)
        checksum, thumbnail = zlib.crc32(small.tobytes()), _block_means(small)
        if self._thumbnail is not None and np.abs(thumbnail - self._thumbnail).mean() > _CUT:
            self._cut = time
        self._changed = time if checksum != self._checksum else min(self._changed, time)
        self._textured = time if small[::2, ::2, 1].std() > _BLANK else min(self._textured, time)
        self._checksum, self._thumbnail = checksum, thumbnail
        faults = {"the picture is blank": self._textured, "the picture is frozen": self._changed}
        self.fault = next(
            (fault for fault, since in faults.items() if time - since > _PATIENCE), ""
        )

    def is_settling(self, time: float) -> bool:
        """After a zoom, a jump to a preset or a switch to night mode."""
        return time - self._cut < _SETTLING


def _block_means(pixels: np.ndarray) -> Floats:
    rows, columns = (np.linspace(0, n - 1, 4 * _GRID).astype(int) for n in pixels.shape[:2])
    return np.asarray(pixels[rows][:, columns].reshape(_GRID, 4, _GRID, 4, 3).mean(axis=(1, 3)))

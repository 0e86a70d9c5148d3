"""Grey pictures of 16 or 32 bits, as thermal cameras save them, to 8 bits."""

from functools import reduce

import numpy as np
from numpy.typing import NDArray

from dronespot.core.arrays import Floats, Pixels

_RAILS = (0, 2**14 - 1, 2**16 - 1)  # what dead, saturated and masked pixels read


def to_eight_bits(values: Floats) -> Pixels:
    """The darkest of the scene becomes 0 and the brightest 255: sensors fill few of their bits."""
    scene = values[_in_scene(values)]
    low, high = (float(scene.min()), float(scene.max())) if scene.size else (0.0, 0.0)
    stretched = (values.clip(low, high) - low) * (255 / (high - low or 1))
    return np.asarray(np.nan_to_num(stretched).round(), np.uint8)


def _in_scene(values: Floats) -> NDArray[np.bool_]:
    """False for stuck pixels, rows and columns, which lie far from all that fills 2x2 pixels.

    A percentile would leave out a small warm drone too.
    """
    finite = np.isfinite(values)
    measured = np.where(finite & ~np.isin(values, _RAILS), values, np.nan)
    blocks = measured[:-1, :-1], measured[:-1, 1:], measured[1:, :-1], measured[1:, 1:]
    low = np.fmin.reduce(reduce(np.maximum, blocks), axis=None, initial=np.inf)
    high = np.fmax.reduce(reduce(np.minimum, blocks), axis=None, initial=-np.inf)
    if low >= high:  # a blank picture has only its outliers to show
        return np.asarray(finite)
    margin = (high - low) / 2
    return np.asarray((low - margin <= values) & (values <= high + margin))

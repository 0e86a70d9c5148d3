"""How the scan's and the verifier's words make one score, on stills and in video alike."""

import numpy as np
from numpy.typing import ArrayLike

from dronespot.core.arrays import Floats

_SUREST = 1 - 1e-6


def log_odds(verdicts: ArrayLike) -> Floats:
    chances = np.clip(np.asarray(verdicts, float), 1 - _SUREST, _SUREST)
    return np.asarray(np.log(chances / (1 - chances)))


def fuse(presence: ArrayLike, odds: ArrayLike, weight: float) -> Floats:
    """The geometric mean of the scan's score and, at `weight`, the verifier's log odds."""
    return np.asarray(np.power(presence, 1 - weight) / (1 + np.exp(np.negative(odds))) ** weight)

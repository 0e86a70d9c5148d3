"""Probabilities to logits and back."""

import numpy as np
from numpy.typing import ArrayLike

from dronespot.core.arrays import Floats

_SUREST = 1 - 1e-6


def logit(probabilities: ArrayLike) -> Floats:
    chances = np.clip(np.asarray(probabilities, float), 1 - _SUREST, _SUREST)
    return np.asarray(np.log(chances / (1 - chances)))


def sigmoid(logits: ArrayLike) -> Floats:
    return np.asarray((1 + np.tanh(np.divide(logits, 2))) / 2)

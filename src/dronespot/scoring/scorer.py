"""The fitted model that turns features into probabilities."""

import numpy as np

from dronespot.core.arrays import Floats
from dronespot.core.card import ScorerWeights
from dronespot.core.errors import ModelError
from dronespot.core.scores import sigmoid
from dronespot.scoring.features import Features

SCAN_ONLY = ScorerWeights(("objectness",), ((), ()), ((1, 0), (0, 30)))
"""For a model with no verifier: its own score, pooled along the track."""


class Scorer:
    """One hidden layer beside a linear path: logits = [x, tanh([x, 1] H), 1] O."""

    def __init__(self, weights: ScorerWeights) -> None:
        try:
            self._columns = [Features._fields.index(name) for name in weights.features]
            self._hidden, self._output = np.array(weights.hidden), np.array(weights.output)
            self(np.zeros((1, len(Features._fields))))
        except (ValueError, IndexError) as error:
            raise ModelError("the model's scorer is damaged, or needs a newer dronespot") from error

    def __call__(self, features: Floats) -> Floats:
        """(n, 3): that it flies, that it is of a class, and that it is a look-alike."""
        x = features[:, self._columns]
        units = np.tanh(x @ self._hidden[:-1] + self._hidden[-1])
        flies, sought = sigmoid(np.hstack([x, units]) @ self._output[:-1] + self._output[-1]).T
        return np.column_stack([flies, flies * sought, flies * (1 - sought)])

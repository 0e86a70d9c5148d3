"""What the training loop needs to know about a network."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

Sample = dict[str, NDArray[Any]]
"""The network's input under `pixels`, and whatever the loss needs under other keys."""

Sampler = Callable[[np.random.Generator], Sample]
"""Makes a sample from the generator alone, so that a resumed run sees the same ones."""


class Task(Protocol):
    def training_sampler(self, network: Any, rng: np.random.Generator) -> Sampler:
        """Called before each round with the averaged network, to aim at its present mistakes."""

    def held_out_sampler(self, rng: np.random.Generator) -> Sampler: ...

    def loss(self, outputs: Any, batch: Mapping[str, Tensor]) -> Tensor: ...

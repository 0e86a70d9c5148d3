"""What the training loop needs to know about a network."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from dronespot.core.arrays import Boxes, Floats, Ints
from dronespot.datasets.classes import OTHER
from dronespot.training.hardware import mixed_precision
from dronespot.training.recipe import Schedule

Sample = dict[str, NDArray[Any]]
"""The network's input as `pixels`, its `objects`, and whatever else the loss needs."""

Batch = Mapping[str, Tensor]

Sampler = Callable[[np.random.Generator, int], Sample]
"""Makes a round's nth sample from the generator alone, so that a resumed run sees the same."""

FITNESS = "fitness"
"""The figure by which the best round is chosen. Higher is better."""

_HELD_OUT_SEED = 2**31


class Task(Protocol):
    @property
    def epoch_size(self) -> int:
        """Samples in one pass over the data."""

    def sampler(self, network: Any, rng: np.random.Generator) -> Sampler:
        """Called before each round with the averaged network, to aim at its present mistakes."""

    def loss(self, outputs: Any, batch: Batch) -> Tensor: ...

    @property
    def held_out(self) -> Sequence[Sample]:
        """Samples of one size that are never trained on."""

    def judge(self, network: Any) -> dict[str, float]:
        """Figures on what is held out, among them FITNESS."""


def object_rows(corners: Boxes, labels: Ints, rows: int) -> Floats:
    """(rows, 5) as label, x1, y1, x2, y2. Unused rows have the label OTHER."""
    table = np.full((rows, 5), OTHER, np.float32)
    wanted = np.column_stack([labels, corners])[labels != OTHER][:rows]
    table[: len(wanted)] = wanted
    return table


def held_out_samples(sampler: Sampler, schedule: Schedule) -> list[Sample]:
    """A fixed set, and few for a short schedule."""
    count = min(1536, max(64, schedule.steps_per_round * schedule.batch_size // 8))
    return [sampler(np.random.default_rng([_HELD_OUT_SEED, n]), n) for n in range(count)]


def batch_loss(network: nn.Module, task: Task, batch: Batch) -> Tensor:
    device = next(network.parameters()).device
    batch = {name: tensor.to(device, non_blocking=True) for name, tensor in batch.items()}
    with mixed_precision(device):
        outputs = network(batch["pixels"])
    return task.loss(outputs, batch)


def judge_by_loss(network: nn.Module, task: Task) -> dict[str, float]:
    samples = task.held_out
    batches = (
        torch.utils.data.default_collate(list(samples[i : i + 64]))
        for i in range(0, len(samples), 64)
    )
    loss = float(np.mean([batch_loss(network, task, batch).item() for batch in batches]))
    return {"held_out_loss": loss, FITNESS: -loss}

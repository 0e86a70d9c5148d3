"""The expert's samples: the verifier's own, but mostly those that the verifier is unsure of."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from dronespot.networks.expert import Expert
from dronespot.networks.verifier import Verifier
from dronespot.training.task import Batch, Sample, Sampler
from dronespot.training.tasks.verifier import VerifierTask


@dataclass(frozen=True)
class ExpertTask:
    """Judged as the verifier is, on held-out crops of every difficulty."""

    plain: VerifierTask
    verifier: Verifier

    @property
    def epoch_size(self) -> int:
        return self.plain.epoch_size

    @property
    def held_out(self) -> Sequence[Sample]:
        return self.plain.held_out

    def sampler(self, _network: Expert, rng: np.random.Generator) -> Sampler:
        for_workers = copy.deepcopy(self.verifier).cpu()
        sought = len(self.plain.recipe.classes)
        return partial(_doubtful, self.plain.sampler(self.verifier, rng), for_workers, sought)

    def loss(self, outputs: tuple[Tensor, Tensor], batch: Batch) -> Tensor:
        return self.plain.loss(outputs, batch)

    def judge(self, network: Expert) -> dict[str, float]:
        return self.plain.judge(network)


@torch.inference_mode()
def _doubtful(
    sampler: Sampler, verifier: Verifier, sought: int, rng: np.random.Generator, index: int
) -> Sample:
    """The choice ignores the label, and so leaves the odds of a crop being a drone as they are."""
    while True:
        sample = sampler(rng, index)
        logits, _ = verifier(torch.from_numpy(sample["pixels"][None]))
        score = logits[0, :sought].max().sigmoid().item()
        if rng.random() < max(2.5 * math.sqrt(score * (1 - score)), 0.2 if score < 0.5 else 0.5):
            return sample

"""What the networks that scan full-size frames share: they learn on composed crops."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from torch import Tensor

from dronespot.networks.anchor_detector import AnchorDetector
from dronespot.networks.scanner import Scanner
from dronespot.training.composed.corpus import Corpus
from dronespot.training.composed.crops import Crops, mined_crops, plain_crops
from dronespot.training.composed.scenes import Scene
from dronespot.training.recipe import Recipe, Schedule
from dronespot.training.task import Batch, Sample, Sampler, held_out_samples, judge_by_loss


@dataclass(frozen=True)
class CropTask(ABC):
    recipe: Recipe
    schedule: Schedule
    training: Corpus
    spared: Corpus

    @staticmethod
    @abstractmethod
    def sample(scene: Scene, classes: int) -> Sample:
        """A crop with what the loss needs."""

    @abstractmethod
    def loss(self, outputs: Any, batch: Batch) -> Tensor: ...

    @property
    def epoch_size(self) -> int:
        return len(self.training.scenery)

    def sampler(self, network: Scanner | AnchorDetector, rng: np.random.Generator) -> Sampler:
        return self._drawing(mined_crops(self.training, network, self.recipe.mined_pictures, rng))

    @cached_property
    def held_out(self) -> Sequence[Sample]:
        return self.plain_samples(self.spared)

    def judge(self, network: Scanner | AnchorDetector) -> dict[str, float]:
        return judge_by_loss(network, self)

    def plain_samples(self, corpus: Corpus) -> list[Sample]:
        return held_out_samples(self._drawing(plain_crops(corpus)), self.schedule)

    def _drawing(self, crops: Crops) -> Sampler:
        return partial(_draw, crops, partial(self.sample, classes=len(self.recipe.classes)))


def _draw(
    crops: Crops, sample: Callable[[Scene], Sample], rng: np.random.Generator, _index: int
) -> Sample:
    return sample(crops(rng))

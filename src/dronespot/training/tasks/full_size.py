"""The papers' models on the scanner's crops, so that they can run on full-size frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from torch import Tensor

from dronespot.core import boxes
from dronespot.core.arrays import Floats
from dronespot.networks.anchor_detector import AnchorDetector
from dronespot.training.anchors.loss import AnchorLoss
from dronespot.training.composed import crops
from dronespot.training.composed.corpus import Corpus
from dronespot.training.recipe import AnchorRecipe
from dronespot.training.task import (
    Batch,
    Sample,
    Sampler,
    held_out_samples,
    judge_by_loss,
    object_rows,
)

_MAX_OBJECTS = 32  # in one sample


@dataclass(frozen=True)
class FullSizeTask:
    recipe: AnchorRecipe
    criterion: AnchorLoss
    training: Corpus
    spared: Corpus

    @property
    def epoch_size(self) -> int:
        return len(self.training.scenery)

    def label_sizes(self) -> Floats:
        sampler = partial(_sample, crops.plain_crops(self.training))
        samples = held_out_samples(sampler, self.recipe.schedule)
        rows = np.concatenate([sample["objects"] for sample in samples])
        return boxes.sizes(rows[rows[:, 0] >= 0, 1:])

    def sampler(self, network: AnchorDetector, rng: np.random.Generator) -> Sampler:
        mined = crops.mined_crops(self.training, network, self.recipe.mined_pictures, rng)
        return partial(_sample, mined)

    def loss(self, outputs: list[Tensor], batch: Batch) -> Tensor:
        return self.criterion(outputs, batch["objects"])

    @cached_property
    def held_out(self) -> Sequence[Sample]:
        sampler = partial(_sample, crops.plain_crops(self.spared))
        return held_out_samples(sampler, self.recipe.schedule)

    def judge(self, network: AnchorDetector) -> dict[str, float]:
        return judge_by_loss(network, self)


def _sample(source: crops.Crops, rng: np.random.Generator, _index: int) -> Sample:
    scene = source(rng)
    cut = boxes.clip(scene.boxes, crops.SIDE, crops.SIDE)
    kept = boxes.areas(cut) > 0.4 * boxes.areas(scene.boxes)
    kept &= boxes.longest_sides(scene.boxes) <= crops.LARGEST
    return {
        "pixels": scene.pixels,
        "objects": object_rows(cut[kept], scene.labels[kept], _MAX_OBJECTS),
    }

"""The papers' models on the scanner's crops, so that they can run on full-size frames."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from dronespot.core import boxes
from dronespot.core.arrays import Floats
from dronespot.training.anchors.loss import AnchorLoss
from dronespot.training.composed.crops import LARGEST, SIDE
from dronespot.training.composed.scenes import Scene
from dronespot.training.task import Batch, Sample, object_rows
from dronespot.training.tasks.crops import CropTask

_MAX_OBJECTS = 32  # in one sample


@dataclass(frozen=True)
class FullSizeTask(CropTask):
    criterion: AnchorLoss

    @staticmethod
    def sample(scene: Scene, classes: int) -> Sample:
        cut = boxes.clip(scene.boxes, SIDE, SIDE)
        kept = boxes.areas(cut) > 0.4 * boxes.areas(scene.boxes)
        kept &= boxes.longest_sides(scene.boxes) <= LARGEST
        objects = object_rows(cut[kept], scene.labels[kept], _MAX_OBJECTS)
        return {"pixels": scene.pixels, "objects": objects}

    def loss(self, outputs: list[Tensor], batch: Batch) -> Tensor:
        return self.criterion(outputs, batch["objects"])

    def label_sizes(self) -> Floats:
        rows = np.concatenate([sample["objects"] for sample in self.plain_samples(self.training)])
        return boxes.sizes(rows[rows[:, 0] >= 0, 1:])

"""The scanner's targets and loss."""

import numpy as np
from torch import Tensor
from torch.nn import functional

from dronespot.core import boxes
from dronespot.core.arrays import Flags
from dronespot.datasets.classes import OTHER
from dronespot.networks.scanner import STRIDES, decode
from dronespot.training import box_losses
from dronespot.training.composed.crops import LARGEST, SIDE
from dronespot.training.composed.scenes import Scene
from dronespot.training.task import Batch, Sample, object_rows
from dronespot.training.tasks.crops import CropTask

_HEAD_RANGES = ((0, 64), (44, LARGEST))  # longest sides; both heads learn those in between
_CROWDED_RANGES = ((0, 96), (96, LARGEST))  # closer ones would share a peak of the coarse head
_BOX_GAIN = 2.0


class ScannerTask(CropTask):
    @staticmethod
    def sample(scene: Scene, classes: int) -> Sample:
        objects = object_rows(scene.boxes, scene.labels, rows=8)
        return {"pixels": scene.pixels, "objects": objects, **targets(scene, classes)}

    def loss(self, outputs: list[tuple[Tensor, Tensor]], batch: Batch) -> Tensor:
        terms, centres = [], []
        for (logits, raw), stride in zip(outputs, STRIDES, strict=True):
            heat, weight = batch[f"heat{stride}"], batch[f"weight{stride}"]
            near = weight > 0
            misfit = box_losses.giou(decode(raw.float(), stride)[near], batch[f"box{stride}"][near])
            terms.append(centre_focal(logits.float(), heat).sum())
            terms.append(_BOX_GAIN * (misfit * weight[near]).sum())
            centres.append(weight.sum())
        return sum(terms[1:], terms[0]) / sum(centres[1:], centres[0]).clamp(min=1)


def centre_focal(logits: Tensor, heat: Tensor) -> Tensor:
    """The focal loss of CornerNet (Law and Deng, 2018), for each cell.

    Cells where `heat` is 1 are centres. The others are penalised less the nearer it is to 1.
    """
    score = logits.sigmoid()
    missed = -((1 - score) ** 2) * functional.logsigmoid(logits)
    false = -(score**2) * (1 - heat) ** 4 * functional.logsigmoid(-logits)
    return missed.where(heat == 1, false)


def targets(scene: Scene, classes: int) -> Sample:
    """For each head: a heat map, and the box that the cells around each centre should give."""
    visible = boxes.clip(scene.boxes, SIDE, SIDE)
    shown = boxes.areas(visible) / boxes.areas(scene.boxes)
    crowded = _crowded(scene)
    sample: Sample = {}
    for head, stride in enumerate(STRIDES):
        cells = SIDE // stride
        grid = (np.stack(np.meshgrid(range(cells), range(cells)), axis=-1) + 0.5) * stride
        heat = np.zeros((classes, cells, cells), np.float32)
        corners = np.zeros((cells, cells, 4), np.float32)
        weight = np.zeros((cells, cells), np.float32)
        for index, (box, label, share) in enumerate(zip(visible, scene.labels, shown, strict=True)):
            if label == OTHER or not share or boxes.longest_sides(scene.boxes[index]) > LARGEST:
                continue
            smallest, largest = (_CROWDED_RANGES if crowded[index] else _HEAD_RANGES)[head]
            fits = smallest <= boxes.longest_sides(box) <= largest
            if crowded[index] and not fits:  # unpunished, this head would box the two as one
                continue
            spread = np.maximum(boxes.sizes(box) / 6, 0.55 * stride)
            bump = np.exp(-(((grid - boxes.centres(box)) / spread) ** 2).sum(axis=-1) / 2)
            bump /= bump.max()
            # A look-alike is a candidate for every class: this network is too small to tell.
            maps = heat[label] if label < classes else heat
            if share < 0.4 or not fits:
                np.maximum(maps, 0.9 * bump, out=maps)  # neither asked nor punished
                continue
            np.maximum(maps, bump, out=maps)
            pull = np.where(bump > 0.2, bump, 0)
            pull /= pull.sum()
            corners[pull > weight] = box
            np.maximum(weight, pull, out=weight)
        sample |= {f"heat{stride}": heat, f"box{stride}": corners, f"weight{stride}": weight}
    return sample


def _crowded(scene: Scene) -> Flags:
    """Which objects touch another, or nearly."""
    reach = boxes.scaled(scene.boxes, 1.2)
    return np.asarray((boxes.intersections(reach, reach[scene.labels != OTHER]) > 0).sum(1) > 1)

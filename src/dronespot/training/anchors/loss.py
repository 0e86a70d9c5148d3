"""The anchor head's loss."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot

from dronespot.networks.anchor_detector import AnchorHead, decode
from dronespot.training.anchors.assignment import assign
from dronespot.training.box_losses import BoxLoss, Pair
from dronespot.training.hardware import processes
from dronespot.training.recipe import Gains

_LEVEL_WEIGHTS = (4.0, 1.0, 0.4)  # of objectness, finest first; further levels take the last


@dataclass(frozen=True)
class AnchorLoss:
    head: AnchorHead
    box_loss: BoxLoss
    gains: Gains

    def __call__(self, outputs: list[Tensor], objects: Tensor) -> Tensor:
        """Summed over the levels and, as the published learning rate needs, the whole batch."""
        terms = [
            term
            for level, output in enumerate(outputs)
            for term in self._terms(level, output.float(), objects)
        ]
        return torch.stack(terms).sum() * len(objects) * processes()

    def _terms(self, level: int, raw: Tensor, objects: Tensor) -> Iterator[Tensor]:
        anchors, stride = self.head.anchors[level], self.head.strides[level]
        _, per_cell, rows, columns, width = raw.shape
        image, anchor, cell, label, box = assign(objects, anchors, stride, (columns, rows))
        objectness = raw.new_zeros(raw[..., 4].numel())
        if len(image):
            chosen = raw[image, anchor, cell[:, 1], cell[:, 0]]
            predicted = decode(chosen[:, :4], cell, anchors[anchor], stride)
            yield self.gains.box * self.box_loss(predicted, box).mean()
            if (classes := width - 5) > 1:
                wanted = one_hot(label, classes).float()
                yield self.gains.classes * binary_cross_entropy_with_logits(chosen[:, 5:], wanted)
            # Where two labels share an anchor, the one that it fits better sets the target.
            flat = ((image * per_cell + anchor) * rows + cell[:, 1]) * columns + cell[:, 0]
            objectness.scatter_reduce_(0, flat, Pair(predicted.detach(), box).iou, "amax")
        weight = self.gains.objectness * _LEVEL_WEIGHTS[min(level, len(_LEVEL_WEIGHTS) - 1)]
        yield weight * binary_cross_entropy_with_logits(raw[..., 4].flatten(), objectness)

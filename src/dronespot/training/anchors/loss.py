"""The anchor head's loss."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot

from dronespot.networks.anchor_detector import AnchorHead, decode
from dronespot.training.anchors.assignment import assign
from dronespot.training.box_losses import BoxLoss, Pair
from dronespot.training.recipe import Gains

_LEVEL_WEIGHTS = (4.0, 1.0, 0.4)  # of objectness, finest first; further levels take the last


def anchor_loss(
    outputs: list[Tensor], objects: Tensor, head: AnchorHead, box_loss: BoxLoss, gains: Gains
) -> Tensor:
    """The mean for one picture, summed over the levels."""
    terms = []
    for level, (output, stride) in enumerate(zip(outputs, head.strides, strict=True)):
        raw, anchors = output.float(), head.anchors[level]
        _, per_cell, rows, columns, width = raw.shape
        image, anchor, cell, label, box = assign(objects, anchors, stride, (columns, rows))
        objectness = torch.zeros(raw[..., 4].numel(), device=raw.device)
        if len(image):
            chosen = raw[image, anchor, cell[:, 1], cell[:, 0]]
            predicted = decode(chosen[:, :4], cell, anchors[anchor], stride)
            terms.append(gains.box * box_loss(predicted, box).mean())
            if (classes := width - 5) > 1:
                wrong = binary_cross_entropy_with_logits(
                    chosen[:, 5:], one_hot(label, classes).float()
                )
                terms.append(gains.classes * wrong)
            # Where two labels share an anchor, the one that it fits better sets the target.
            flat = ((image * per_cell + anchor) * rows + cell[:, 1]) * columns + cell[:, 0]
            objectness.scatter_reduce_(0, flat, Pair(predicted.detach(), box).iou, "amax")
        weight = gains.objectness * _LEVEL_WEIGHTS[min(level, len(_LEVEL_WEIGHTS) - 1)]
        terms.append(weight * binary_cross_entropy_with_logits(raw[..., 4].flatten(), objectness))
    return torch.stack(terms).sum()

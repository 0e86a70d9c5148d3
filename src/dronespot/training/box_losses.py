"""The IoU family of box losses. Each takes paired corners (..., 4), and gives (...)."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

BoxLoss = Callable[[Tensor, Tensor], Tensor]

_TINY = 1e-7


class Pair:
    """The geometry of predicted boxes and their labels."""

    def __init__(self, boxes: Tensor, labels: Tensor) -> None:
        low, high = torch.minimum(boxes, labels), torch.maximum(boxes, labels)
        self.size = boxes[..., 2:] - boxes[..., :2]
        self.label_size = labels[..., 2:] - labels[..., :2]
        self.offset = (boxes[..., :2] + boxes[..., 2:] - labels[..., :2] - labels[..., 2:]) / 2
        self.hull = high[..., 2:] - low[..., :2]
        """The sides of the smallest box around both."""
        shared = _product((low[..., 2:] - high[..., :2]).clamp(min=0))
        self.union = _product(self.size) + _product(self.label_size) - shared
        self.iou = shared / (self.union + _TINY)

    def distance(self) -> Tensor:
        """The centres' squared distance, over the hull's squared diagonal."""
        return self.offset.square().sum(-1) / (self.hull.square().sum(-1) + _TINY)


def iou(boxes: Tensor, labels: Tensor) -> Tensor:
    return 1 - Pair(boxes, labels).iou


def giou(boxes: Tensor, labels: Tensor) -> Tensor:
    """Rezatofighi et al., 2019: adds the share of the hull that neither box fills."""
    pair = Pair(boxes, labels)
    hull = _product(pair.hull)
    return 1 - pair.iou + (hull - pair.union) / (hull + _TINY)


def diou(boxes: Tensor, labels: Tensor) -> Tensor:
    """Zheng et al., 2020: adds the distance of the centres."""
    pair = Pair(boxes, labels)
    return 1 - pair.iou + pair.distance()


def ciou(boxes: Tensor, labels: Tensor) -> Tensor:
    """Zheng et al., 2020: adds to DIoU the difference of the aspect ratios."""
    pair = Pair(boxes, labels)
    v = 4 / math.pi**2 * (_slant(pair.size) - _slant(pair.label_size)).square()
    alpha = (v / (1 - pair.iou + v + _TINY)).detach()
    return 1 - pair.iou + pair.distance() + alpha * v


def eiou(boxes: Tensor, labels: Tensor) -> Tensor:
    """Zhang et al., 2022: adds to DIoU the differences of width and of height."""
    pair = Pair(boxes, labels)
    sides = (pair.size - pair.label_size).square() / (pair.hull.square() + _TINY)
    return 1 - pair.iou + pair.distance() + sides.sum(-1)


def siou(boxes: Tensor, labels: Tensor) -> Tensor:
    """Gevorgyan, 2022: a distance cost that depends on the offset's angle, and a shape cost."""
    pair = Pair(boxes, labels)
    angle = 2 * _product(pair.offset).abs() / (pair.offset.square().sum(-1) + _TINY)
    # Liu and Luo's equation 9 divides by the offset's own symbol; it must be the hull.
    relative = pair.offset.square() / (pair.hull.square() + _TINY)
    distance = (1 - torch.exp((angle[..., None] - 2) * relative)).sum(-1)
    sides = (pair.size - pair.label_size).abs() / (
        torch.maximum(pair.size, pair.label_size) + _TINY
    )
    shape = (1 - torch.exp(-sides)).pow(4).sum(-1)
    return 1 - pair.iou + (distance + shape) / 2


BOX_LOSSES: dict[str, BoxLoss] = {f.__name__: f for f in (iou, giou, diou, ciou, eiou, siou)}


def _product(sides: Tensor) -> Tensor:
    return sides[..., 0] * sides[..., 1]


def _slant(size: Tensor) -> Tensor:
    return torch.atan2(size[..., 0], size[..., 1] + 1e-4)

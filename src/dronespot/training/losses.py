"""Loss functions, each returning one value for each element or box."""

import torch
from torch import Tensor
from torch.nn import functional

_TINY = 1e-7


def centre_focal(logits: Tensor, heat: Tensor) -> Tensor:
    """The focal loss of CornerNet (Law and Deng, 2018).

    Cells where `heat` is 1 are centres. The others are penalised less the nearer it is to 1.
    """
    score = logits.sigmoid()
    missed = -((1 - score) ** 2) * functional.logsigmoid(logits)
    false = -(score**2) * (1 - heat) ** 4 * functional.logsigmoid(-logits)
    return torch.where(heat == 1, missed, false)


def giou_loss(boxes: Tensor, targets: Tensor) -> Tensor:
    """One minus the generalised IoU (Rezatofighi et al., 2019) of paired (..., 4) corners."""
    low, high = torch.minimum(boxes, targets), torch.maximum(boxes, targets)
    shared = (low[..., 2:] - high[..., :2]).clamp(min=0).prod(-1)
    hull = (high[..., 2:] - low[..., :2]).prod(-1)
    union = _area(boxes) + _area(targets) - shared
    return 1 - shared / (union + _TINY) + (hull - union) / (hull + _TINY)


def _area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:] - boxes[..., :2]).prod(-1)

"""Which anchors of which cells answer for each label."""

from typing import NamedTuple

import torch
from torch import Tensor

from dronespot.datasets.classes import OTHER

MAX_RATIO = 4.0
"""An anchor answers for labels within this factor of it in both sides."""


class Assignment(NamedTuple):
    """One row for each pair of a label and an anchor in a cell."""

    image: Tensor
    anchor: Tensor
    cell: Tensor
    """(n, 2): column and row."""
    label: Tensor
    box: Tensor


def mismatch(sizes: Tensor, anchors: Tensor) -> Tensor:
    """(sizes, anchors): the larger of the factors by which width and height differ."""
    ratio = sizes[:, None] / anchors
    return torch.maximum(ratio, 1 / ratio).amax(dim=-1)


def assign(objects: Tensor, anchors: Tensor, stride: int, grid: tuple[int, int]) -> Assignment:
    """For one level of `grid` columns and rows: a label's own cell and its two nearest neighbours.

    `objects` is (images, rows, 5), and `anchors` is (anchors, 2), both in pixels.
    """
    image, row = torch.nonzero(objects[..., 0] != OTHER, as_tuple=True)
    label, box = objects[image, row, 0].long(), objects[image, row, 1:]
    centre = (box[:, :2] + box[:, 2:]) / (2 * stride)
    own = centre.floor()
    towards = torch.where(centre - own < 0.5, -1, 1)
    cells = own.long()[:, None] + towards[:, None] * own.new_tensor([[0, 0], [1, 0], [0, 1]]).long()
    inside = ((cells >= 0) & (cells < cells.new_tensor(grid))).all(dim=-1)
    fitting = mismatch(box[:, 2:] - box[:, :2], anchors) < MAX_RATIO
    index, anchor, place = torch.nonzero(fitting[:, :, None] & inside[:, None], as_tuple=True)
    return Assignment(image[index], anchor, cells[index, place], label[index], box[index])

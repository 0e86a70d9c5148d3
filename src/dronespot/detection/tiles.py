"""Cutting a large picture into overlapping tiles, so that memory does not grow with it."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from dronespot.core.arrays import Boxes

MAX_SIDE = 2048


class Tile(NamedTuple):
    rows: slice
    columns: slice
    home: Boxes
    """(4,): objects centred here lie whole inside this tile."""


def tiles(width: int, height: int, largest: int) -> Iterator[Tile]:
    """Tiles of one size, one of which holds any object of up to `largest` pixels."""
    for (rows, top, bottom), (columns, left, right) in product(
        _spans(height, largest), _spans(width, largest)
    ):
        yield Tile(rows, columns, np.array([left, top, right, bottom]))


def _spans(length: int, largest: int) -> Iterator[tuple[slice, float, float]]:
    # Homes overlap a little, since two tiles never agree exactly on where a centre is.
    overlap = largest + largest // 4
    count = max(1, math.ceil((length - overlap) / (MAX_SIDE - overlap)))
    side = math.ceil((length + (count - 1) * overlap) / count)
    for start in np.linspace(0, length - side, count).round().astype(int).tolist():
        low = start + largest / 2 if start else -math.inf
        high = start + side - largest / 2 if start + side < length else math.inf
        yield slice(start, start + side), low, high

"""Which detections can raise an event: by their place in the picture, and by their size."""

from collections.abc import Sequence

import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Flags, Floats
from dronespot.core.detections import Found

Polygon = Sequence[tuple[float, float]]
"""Corners as x and y, in shares of the picture."""


def rectangle(x1: float, y1: float, x2: float, y2: float) -> tuple[tuple[float, float], ...]:
    return (x1, y1), (x2, y1), (x2, y2), (x1, y2)


def watched(
    found: Found, size: tuple[int, int], ignored: Sequence[Polygon], min_size: float = 0
) -> Found:
    """Those whose centre is in no ignored zone, and whose longer side has `min_size` pixels."""
    kept = boxes.longest_sides(found.boxes) >= min_size
    for polygon in ignored:
        kept &= ~_inside(boxes.centres(found.boxes) / size, np.array(polygon, float))
    return found[kept]


def _inside(points: Floats, corners: Floats) -> Flags:
    """The even-odd rule: a ray to the right of a point inside crosses an odd number of edges."""
    x, y = points[:, :1], points[:, 1:]
    (x1, y1), (x2, y2) = corners.T, np.roll(corners, 1, axis=0).T
    spans = (y1 > y) != (y2 > y)
    on_the_right = ((x2 - x1) * (y - y1) > (x - x1) * (y2 - y1)) == (y2 > y1)
    return np.asarray((spans & on_the_right).sum(axis=1) % 2 == 1)

"""Pure functions on x1, y1, x2, y2 boxes."""

import numpy as np

from dronespot.core.arrays import Boxes, Flags, Floats, Ints

_TINY = 1e-9

_LEAST_PART = 1 / 150  # of the area of the whole
_LEAST_FILL = 1 / 4  # of the area of a looser box on the same object
_LEAST_HALF, _MOST_HALF = 0.2, 0.75  # IoU of one of a pair with a box around both
_MOST_SHARED = 0.35  # IoU of the two with each other


def centres(boxes: Boxes) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def sizes(boxes: Boxes) -> Floats:
    return boxes[..., 2:] - boxes[..., :2]


def longest_sides(boxes: Boxes) -> Floats:
    return np.asarray(sizes(boxes).max(axis=-1))


def areas(boxes: Boxes) -> Floats:
    return np.asarray(sizes(boxes).prod(axis=-1))


def from_centres(centre: Floats, size: Floats) -> Boxes:
    return np.concatenate([centre - size / 2, centre + size / 2], axis=-1)


def scaled(boxes: Boxes, factor: float) -> Boxes:
    """Each about its own centre."""
    return from_centres(centres(boxes), factor * sizes(boxes))


def clip(boxes: Boxes, width: float, height: float) -> Boxes:
    return np.clip(boxes, 0, np.array([width, height, width, height], boxes.dtype))


def intersections(a: Boxes, b: Boxes) -> Floats:
    """Shared area of every pair: (len(a), len(b))."""
    width, height = (
        np.minimum.outer(a[:, axis + 2], b[:, axis + 2]) - np.maximum.outer(a[:, axis], b[:, axis])
        for axis in (0, 1)
    )
    return np.asarray(np.maximum(width, 0) * np.maximum(height, 0))


def iou(a: Boxes, b: Boxes) -> Floats:
    """Intersection over union of every pair: (len(a), len(b))."""
    shared = intersections(a, b)
    return shared / (areas(a)[:, None] + areas(b) - shared + _TINY)


def coverage(a: Boxes, b: Boxes) -> Floats:
    """The share of each box of `a` that lies inside each box of `b`: (len(a), len(b))."""
    return intersections(a, b) / (areas(a)[:, None] + _TINY)


def around_two(boxes: Boxes, parts: Boxes, allowed: Flags | bool = True) -> Flags:
    """Which boxes are no more than the outline of two of `parts` that stand side by side.

    Each of the two must fill a fair share of it, which a drone's rotors do not.
    `allowed` says which parts count for which box: (len(boxes), len(parts)).
    """
    shares = iou(boxes, parts)
    halves = (shares > _LEAST_HALF) & (shares < _MOST_HALF) & (coverage(parts, boxes).T > 0.7)
    halves &= allowed
    found = np.zeros(len(boxes), bool)
    for index in np.flatnonzero(halves.sum(axis=1) > 1):
        own = parts[halves[index]]
        first, second = (own[which] for which in np.nonzero(iou(own, own) < _MOST_SHARED))
        outlines = np.hstack([np.minimum(first, second)[:, :2], np.maximum(first, second)[:, 2:]])
        found[index] = (iou(boxes[index : index + 1], outlines) > 0.6).any()
    return found


def suppress(
    boxes: Boxes,
    scores: Floats,
    max_iou: float,
    max_coverage: float = 1.0,
    apart: Flags | None = None,
) -> Ints:
    """Indices of the boxes that repeat no better one, best first.

    A box repeats another if their IoU is over `max_iou`, or if more than `max_coverage` of it
    lies inside the other, as a rotor lies inside its drone. A speck is no such part: a false
    box on a whole landscape must not hide the drone before it. A loose box around a better one
    repeats it too, if that fills a fair share of it. Box j never repeats box i if `apart[i, j]`.
    """
    order = np.argsort(-scores, kind="stable")
    shared, area = intersections(boxes[order], boxes[order]), areas(boxes[order])
    repeats = shared > max_iou * (area[:, None] + area - shared)
    if max_coverage < 1:
        repeats |= (shared > max_coverage * area) & (area > _LEAST_PART * area[:, None])
        repeats |= (shared > max_coverage * area[:, None]) & (area[:, None] > _LEAST_FILL * area)
    if apart is not None:
        repeats &= ~apart[np.ix_(order, order)]
    repeats, kept = np.triu(repeats, 1), np.ones(len(order), bool)
    for index in np.flatnonzero(repeats.any(axis=1)):
        if kept[index]:
            kept &= ~repeats[index]
    return order[kept]

"""A network's raw boxes and scores to a short list of candidates."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Flags, Floats
from dronespot.core.card import FullSize, Resized
from dronespot.core.detections import Detections

MAX_CANDIDATES = 500

STRONG = 0.4
"""A scan score that is always worth a closer look."""


def labelled(
    corners: Boxes, scores: Floats, classes: Sequence[str], floor: float = -1
) -> Detections:
    """Boxes (n, 4) with scores (n, classes), named by their best class if it is over `floor`."""
    likely = scores.max(axis=1) > floor
    corners, scores = corners[likely], scores[likely]
    return Detections.of(corners, scores.max(axis=1), np.array(classes)[scores.argmax(axis=1)])


def other_class(found: Detections) -> Flags:
    """(n, n): the pairs with different labels."""
    return np.asarray(found.labels[:, None] != found.labels)


def candidates(
    rule: FullSize | Resized, found: Detections, size: tuple[int, int], limit: int = MAX_CANDIDATES
) -> Detections:
    """Inside a frame of this size, best first: up to `limit`, and beyond it only strong ones."""
    found = replace(found, boxes=boxes.clip(found.boxes, *size))
    found = found[boxes.sizes(found.boxes).min(axis=1) >= 1].best_first()
    found = found[: min(MAX_CANDIDATES, max(limit, (found.scores > STRONG).sum()))]
    return found[boxes.suppress(found.boxes, found.scores, rule.max_iou, apart=other_class(found))]

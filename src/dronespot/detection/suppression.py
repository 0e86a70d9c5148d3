"""One box for each object."""

import numpy as np

from dronespot.core import boxes
from dronespot.core.card import Card
from dronespot.core.detections import Candidates
from dronespot.detection.candidates import other_class

_CONVINCING = 2.0  # the verifier's logit. A score would not do: a drone's parts move too
_MUCH_SMALLER = 0.1  # in area


def suppress(found: Candidates, card: Card) -> Candidates:
    """Without second boxes on one object, on its parts or around two. Best first.

    A convincing box stays if it is much smaller, or if it is of another class and sticks out.
    """
    found, rule = found[boxes.sizes(found.boxes).min(axis=1) >= 1], card.scan
    apart = other_class(found)
    if card.verify:
        areas = boxes.areas(found.boxes)
        apart &= rule.max_coverage > boxes.coverage(found.boxes, found.boxes).T
        apart |= areas < _MUCH_SMALLER * areas[:, None]
        apart &= found.logits.max(axis=1) > _CONVINCING
    found = found[boxes.suppress(found.boxes, found.scores, rule.max_iou, rule.max_coverage, apart)]
    if card.verify is None:
        return found
    better = np.tri(len(found), k=-1, dtype=bool)
    return found[~boxes.around_two(found.boxes, found.boxes, better)]

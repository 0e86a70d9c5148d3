"""Motion as a second witness that something is there, where the scan is in doubt."""

from dataclasses import replace

import numpy as np

from dronespot.core import boxes
from dronespot.core.detections import Detections
from dronespot.inference.candidates import STRONG
from dronespot.tracking.backdrop import MOVED, Backdrop

_PRESENCE = STRONG + 0.02
_MOST_RAISED = 3
_LARGEST = 96  # px; the scan needs no help with more
_CROWD, _ABOVE_CROWD = 8, 2.0  # candidates that show what is usual, and how far a mover stands out


def raise_movers(candidates: Detections, backdrop: Backdrop) -> Detections:
    """The same candidates, which come best first, with a few that moved made strong."""
    small = np.flatnonzero(boxes.longest_sides(candidates.boxes) < _LARGEST)
    changes = backdrop.changes(candidates.boxes[small])
    # In wind, in rain and after a cut everything has changed.
    usual = float(np.median(changes)) if len(small) >= _CROWD else 0
    movers = small[changes > max(MOVED, _ABOVE_CROWD * usual)]
    # One that touches a better one is a part of it.
    touching = boxes.intersections(candidates.boxes[movers], candidates.boxes[movers]) > 0
    movers = movers[~np.tril(touching, -1).any(axis=1)]
    scores = candidates.scores.copy()
    scores[movers[scores[movers] < _PRESENCE][:_MOST_RAISED]] = _PRESENCE
    return replace(candidates, scores=scores)

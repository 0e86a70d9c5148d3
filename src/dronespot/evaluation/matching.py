"""Pairing detections with labels: the best score claims the best-fitting free label."""

from collections.abc import Callable

import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Floats, Ints
from dronespot.evaluation.case import Case

FALSE, IGNORED = -1, -2
"""In place of a label's index: a false alarm, and a detection in a crowd region."""

Fit = Callable[[Boxes, Boxes], Floats]

_SMALLEST_LABEL = 16  # px; a smaller one is grown to this for `centre_fit`


def centre_fit(found: Boxes, truth: Boxes) -> Floats:
    """From 1 at a label's centre to 0.5 at its edge, for a box of up to four times its area.

    IoU punishes a pixel's error on a tiny drone, and a tight box on a loose label; this does not.
    """
    size = np.maximum(boxes.sizes(truth), _SMALLEST_LABEL)
    offset = (np.abs(boxes.centres(found)[:, None] - boxes.centres(truth)) / size).max(axis=-1)
    return np.where(boxes.areas(found)[:, None] <= 4 * size.prod(axis=-1), 1 - offset, 0)


def match(case: Case, fit: Fit, least: float = 0.5) -> Ints:
    """For each of the case's detections, the index of its label, FALSE or IGNORED."""
    found, truth = case.found, case.truth
    crowds = case.crowds.boxes
    covered = np.maximum(boxes.coverage(found.boxes, crowds), fit(found.boxes, crowds)) >= least
    in_crowd = (covered & (found.labels[:, None] == case.crowds.labels)).any(axis=1)
    owners = np.where(in_crowd, IGNORED, FALSE)
    quality = fit(found.boxes, truth.boxes) * (found.labels[:, None] == truth.labels)
    for row in np.flatnonzero((quality >= least).any(axis=1)):
        best = quality[row].argmax()
        if quality[row, best] >= least:
            owners[row] = best
            quality[:, best] = 0
    return owners

"""What the networks said of some boxes, put together as `Candidates`."""

import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Floats
from dronespot.core.card import Card
from dronespot.core.detections import Candidates, Detections
from dronespot.core.scores import logit, sigmoid
from dronespot.detection.candidates import labelled


def verified(
    card: Card,
    size: tuple[int, int],
    corners: Boxes,
    objectness: Floats,
    motion: Floats,
    logits: Floats,
) -> Candidates:
    """Each scores the mean of two logits: the verifier's best, and that of its best proposal."""
    proposed = np.fmax(np.fmax(objectness, sigmoid(motion)), card.scan.floor)
    scores = sigmoid((logit(proposed)[:, None] + logits) / 2)
    found = labelled(boxes.clip(corners, *size), scores, card.labels)
    unasked = np.full(logits.shape, np.nan)
    return Candidates(
        **vars(found), objectness=objectness, motion=motion, logits=logits, expert=unasked
    )


def unverified(card: Card, found: Detections) -> Candidates:
    """For a model whose scan has the last word. Its logits only repeat its labels."""
    logits = np.where(found.labels[:, None] == np.array(card.labels), 1.0, -1.0) * np.inf
    return Candidates(
        **vars(found),
        objectness=found.scores,
        motion=np.full(len(found), np.nan),
        logits=logits,
        expert=np.full(logits.shape, np.nan),
    )

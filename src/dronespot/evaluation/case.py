"""One picture's labels beside what a detector found in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dronespot.core.detections import NO_TRACK, Detections
from dronespot.datasets.classes import OTHER
from dronespot.datasets.dataset import Item


@dataclass(frozen=True)
class Case:
    item: Item
    time: float
    truth: Detections
    """The labelled objects of the classes that are scored, under the model's names."""
    crowds: Detections
    """Crowd regions and difficult objects, on which a detection is neither true nor false."""
    found: Detections

    @classmethod
    def of(
        cls,
        item: Item,
        size: tuple[int, int],
        time: float,
        found: Detections,
        classes: Sequence[str],
        indices: Mapping[str, int],
    ) -> "Case":
        corners = item.boxes(*size, as_stated=True)
        scored = np.array([indices[label.name] != OTHER for label in item.labels], bool)
        crowd = np.array([label.crowd or label.difficult for label in item.labels], bool)
        names = [classes[indices[label.name]] for label in item.labels]
        # A label's track may be numbered 0, which in Detections means none.
        tracks = [NO_TRACK if label.track is None else label.track + 1 for label in item.labels]
        labelled = Detections.of(corners, np.ones(len(corners)), names)
        truth = replace(labelled, tracks=np.array(tracks, int))[scored & ~crowd]
        return cls(item, time, truth, labelled[scored & crowd], found.best_first())

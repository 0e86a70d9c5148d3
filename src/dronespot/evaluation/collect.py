"""A dataset's cases, from a detector that is run here or from a file of predictions."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from dronespot.core.detections import NO_TRACK, Detections
from dronespot.core.errors import InputError, UsageError
from dronespot.datasets.classes import OTHER, match_classes
from dronespot.datasets.dataset import Dataset
from dronespot.datasets.pixels import SEQUENCE_RATE, by_media, load, media_size
from dronespot.evaluation.case import Case
from dronespot.evaluation.predictions import Prediction, read_predictions
from dronespot.pipeline.detector import Detector
from dronespot.pipeline.prefetch import prefetch

Rename = Mapping[str, str] | None


def scored_part(dataset: Dataset, split: str | None = None) -> Dataset:
    """The split asked for; by default `val`, or else `test`, or else all."""
    present = {item.split for item in dataset.sound().items}
    split = split or next((name for name in ("val", "test") if name in present), "all")
    if split not in {*present, "all"}:
        raise UsageError(f"{dataset.root}: has no split called {split}")
    return dataset if split == "all" else dataset.only([split])


def detected_cases(dataset: Dataset, detector: Detector, rename: Rename = None) -> Iterator[Case]:
    """Stills are detected one by one; videos and folders of frames are tracked."""
    classes = detector.card.classes
    indices = _label_indices(dataset, classes, rename)
    sequence, tracker = None, detector.tracker()
    with closing(prefetch(load(dataset.items))) as frames:
        for item, frame in frames:
            if item.sequence != sequence:
                sequence, tracker = item.sequence, detector.tracker()
            found = tracker.update(frame.pixels, frame.time) if sequence else detector(frame.pixels)
            height, width = frame.pixels.shape[:2]
            yield Case.of(item, (width, height), frame.time, found, classes, indices)


def predicted_cases(
    dataset: Dataset, path: Path, classes: Sequence[str] = ("drone",), rename: Rename = None
) -> Iterator[Case]:
    """A picture that the predictions do not mention is one in which nothing was found."""
    indices = _label_indices(dataset, classes, rename)
    predictions = read_predictions(path, dataset)
    names = (guess.label for prediction in predictions.values() for guess in prediction.guesses)
    guessed = match_classes(names, classes, rename)
    for items in by_media(dataset.items):
        size = media_size(items[0])
        for item in items:
            prediction = predictions.get(item, Prediction())
            guesses = [guess for guess in prediction.guesses if guessed[guess.label] != OTHER]
            found = Detections.of(
                np.reshape([g.box for g in guesses], (-1, 4))
                * (size * 2 if prediction.relative else 1),
                [guess.score for guess in guesses],
                [classes[guessed[guess.label]] for guess in guesses],
            )
            tracks = [NO_TRACK if guess.track is None else guess.track + 1 for guess in guesses]
            found = replace(found, tracks=np.array(tracks, int))
            time = item.frame / SEQUENCE_RATE if prediction.time is None else prediction.time
            yield Case.of(item, size, time, found, classes, indices)


def _label_indices(dataset: Dataset, classes: Sequence[str], rename: Rename) -> dict[str, int]:
    names = (label.name for item in dataset.items for label in item.labels)
    indices = match_classes(names, classes, rename)
    if all(index == OTHER for index in indices.values()):
        raise InputError(
            f"{dataset.root}: no {' or '.join(classes)} is labelled, so there is no AP"
        )
    return indices

"""A dataset's cases, from a detector that is run here or from a file of predictions."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from dronespot.core.detections import NO_TRACK, Detections
from dronespot.core.errors import InputError, UsageError
from dronespot.datasets.classes import OTHER, match_classes
from dronespot.datasets.dataset import Dataset, Item, Problem
from dronespot.datasets.folder import TEXT_SUFFIXES, Offsets
from dronespot.datasets.pixels import by_media, load, media_size
from dronespot.datasets.recognise import UNLABELLED, NoLabelsError, open_dataset
from dronespot.evaluation.case import Case
from dronespot.evaluation.predictions import Prediction, read_predictions
from dronespot.media.files import find_files
from dronespot.media.video import VIDEO_SUFFIXES
from dronespot.pipeline.detector import Detector
from dronespot.pipeline.prefetch import prefetch

Rename = Mapping[str, str] | None


def open_scored(path: Path, layout: str | None = None, offsets: Offsets | None = None) -> Dataset:
    """A labelled dataset, or video without labels, which is taken to show no drone."""
    if path.is_file() and Item(path).in_video:
        beside = [file for s in TEXT_SUFFIXES if (file := path.with_suffix(s)).exists()]
        if beside and layout != UNLABELLED:
            raise UsageError(f"{path}: to score it against {beside[0].name}, give its folder")
    else:
        try:
            return open_dataset(path, layout, offsets)
        except NoLabelsError:
            if layout or not find_files(path, VIDEO_SUFFIXES):
                raise
    note = Problem(str(path), None, "no labels were found, so every track counts as false", False)
    return replace(open_dataset(path, UNLABELLED), problems=[note])


def is_drone_free(dataset: Dataset, classes: Sequence[str], rename: Rename = None) -> bool:
    """Whether it is video with nothing to find, and so is scored by its false tracks alone."""
    indices = _label_indices(dataset, classes, rename)
    return all(index == OTHER for index in indices.values())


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
            found = tracker.report(frame.planes, frame.time) if sequence else detector(frame.pixels)
            yield Case.of(item, frame.planes.size, frame.time, found, classes, indices)


def predicted_cases(
    dataset: Dataset, path: Path, classes: Sequence[str] = ("drone",), rename: Rename = None
) -> Iterator[Case]:
    """A picture that the predictions do not mention is one in which nothing was found."""
    indices = _label_indices(dataset, classes, rename)
    predictions = read_predictions(path, dataset)
    if is_drone_free(dataset, classes, rename) and all(
        p.time is None for p in predictions.values()
    ):
        raise InputError(f"{path}: false tracks can be counted only in JSON Lines with times")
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
            time = item.frame / item.rate if prediction.time is None else prediction.time
            yield Case.of(item, size, time, found, classes, indices)


def _label_indices(dataset: Dataset, classes: Sequence[str], rename: Rename) -> dict[str, int]:
    names = (label.name for item in dataset.items for label in item.labels)
    indices = match_classes(names, classes, rename)
    filmed = any(item.sequence for item in dataset.items)
    if not filmed and all(index == OTHER for index in indices.values()):
        raise InputError(
            f"{dataset.root}: no {' or '.join(classes)} is labelled, so there is no AP"
        )
    return indices

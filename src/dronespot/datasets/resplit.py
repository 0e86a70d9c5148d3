"""Splitting a dataset anew, with each scene on one side."""

from dataclasses import replace

import numpy as np

from dronespot.core.errors import InputError, UsageError
from dronespot.datasets.check import survey
from dronespot.datasets.dataset import Dataset
from dronespot.datasets.likeness import scenes


def resplit(dataset: Dataset, val: float = 0.2, seed: int = 0) -> Dataset:
    """Whole scenes go to `val`, in random order, while that brings it nearer its share."""
    if not 0 < val < 1:
        raise UsageError(f"the share of val must lie between 0 and 1, got {val}")
    seen = survey(dataset.items)
    replace(dataset, problems=dataset.problems + seen.problems).sound()
    scene = scenes(dataset.items, seen.prints)
    numbers, sizes = np.unique(scene, return_counts=True)
    if len(numbers) < 2:
        raise InputError(f"{dataset.root}: all of it is one scene, so no split would be honest")

    chosen, room = set[int](), val * len(scene)
    for index in np.random.default_rng(seed).permutation(len(numbers)):
        if sizes[index] < 2 * room and len(chosen) + 1 < len(numbers):
            chosen.add(numbers[index])
            room -= sizes[index]
    chosen = chosen or {numbers[sizes.argmin()]}
    items = [
        replace(item, split="val" if number in chosen else "train")
        for item, number in zip(dataset.items, scene, strict=True)
    ]
    return replace(dataset, items=items)

"""The datasets that a recipe names."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dronespot.core.errors import InputError
from dronespot.datasets.check import warnings
from dronespot.datasets.classes import match_classes
from dronespot.datasets.dataset import Dataset, Item, Problem
from dronespot.datasets.recognise import UNLABELLED, open_dataset, open_unlabelled
from dronespot.datasets.splits import own_folders
from dronespot.training.recipe import Recipe, Source


class OpenSource(NamedTuple):
    source: Source
    training: list[Item]
    val: list[Item]
    indices: dict[str, int]
    """Of each label's name in the recipe's labels."""


def open_sources(recipe: Recipe) -> list[OpenSource]:
    opened = list(_open(recipe))
    used = {o.indices[label.name] for o in opened for item in o.training for label in item.labels}
    for index, name in enumerate(recipe.classes):
        if recipe.data and index not in used:
            raise InputError(f"{recipe.data}: no training picture has a label called {name}")
    return opened


def source_warnings(recipe: Recipe) -> Iterator[Problem]:
    """What `data check` warns of in the recipe's labelled datasets."""
    for source in recipe.sources if recipe.data else ():
        if source.layout != UNLABELLED:
            yield from warnings(_dataset(recipe, source))


def is_held_out(item: Item, recipe: Recipe) -> bool:
    """A seeded choice by path, so that a video's frames all fall on one side.

    A file that lies directly in its split's folder goes by its name, whatever the layout.
    """
    path = item.path_in_dataset
    is_file = item.in_video or not item.sequence
    key = path.name if is_file and not own_folders(item.place) else path.as_posix()
    return zlib.crc32(key.encode(errors="replace"), recipe.seed) / 2**32 < recipe.held_out


def _dataset(recipe: Recipe, source: Source) -> Dataset:
    path = Path(recipe.data, source.path)
    return open_dataset(path, source.layout or None, recipe.label_offsets).sound()


def _open(recipe: Recipe) -> Iterator[OpenSource]:
    for source in recipe.sources if recipe.data else ():
        dataset = _dataset(recipe, source)
        items = [i for i in dataset.items if not i.sequence or i.frame % source.frame_step == 0]
        training = [item for item in items if item.split in ("train", "")]
        if not training:
            raise InputError(
                f"{dataset.root}: holds only val or test data, which is never trained on"
            )
        names = (label.name for item in items for label in item.labels)
        indices = match_classes(names, recipe.labels, recipe.rename)
        yield OpenSource(source, training, [i for i in items if i.split == "val"], indices)

    if recipe.negatives:
        source = Source(path="negatives", layout=UNLABELLED)
        items = [item for path in recipe.negatives for item in open_unlabelled(Path(path)).items]
        yield OpenSource(source, [i for i in items if i.frame % source.frame_step == 0], [], {})

"""What a dataset holds, and what is wrong with it."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Floats, Pixels
from dronespot.core.errors import InputError
from dronespot.datasets.dataset import Dataset, Item, Problem
from dronespot.datasets.likeness import fingerprint, look_alikes, origin
from dronespot.datasets.pixels import by_media, load, media_size
from dronespot.media.sheets import close_up

_VIDEO_STEP = 30  # one frame in this many is decoded
_SHEET_TILES = 48


@dataclass
class Survey:
    """What one pass over the pixels finds."""

    problems: list[Problem] = field(default_factory=list)
    sizes: list[float] = field(default_factory=list)
    """The longest side of every box, in pixels."""
    prints: dict[int, Floats] = field(default_factory=dict)
    tiles: list[Pixels] = field(default_factory=list)
    """Close-ups of labels from all over the dataset, for a contact sheet."""


@dataclass(frozen=True)
class Findings:
    layout: str
    images: int
    boxes: int
    empty_images: int
    splits: dict[str, int]
    classes: dict[str, int]
    box_sizes: dict[str, float]
    problems: list[Problem]


def check(dataset: Dataset) -> tuple[Findings, list[Pixels]]:
    """The findings, and tiles for a contact sheet."""
    seen, items = survey(dataset.items), dataset.items
    percentiles = {"min": 0, "5%": 5, "median": 50, "95%": 95, "max": 100} if seen.sizes else {}
    findings = Findings(
        layout=dataset.layout,
        images=len(items),
        boxes=sum(len(item.labels) for item in items),
        empty_images=sum(not item.labels for item in items),
        splits=dict(Counter(item.split or "unsplit" for item in items)),
        classes=dict(Counter(label.name for item in items for label in item.labels)),
        box_sizes={
            k: round(float(np.percentile(seen.sizes, p)), 1) for k, p in percentiles.items()
        },
        problems=[*dataset.problems, *seen.problems, *_leaks(items, seen.prints)],
    )
    return findings, seen.tiles


def warnings(dataset: Dataset) -> list[Problem]:
    """Those that `check` gives, at less cost: a video is known by its first frame alone."""
    seen, items, start = Survey(), dataset.items, 0
    can_leak = len({item.split for item in items}) > 1
    for group in by_media(items):
        with suppress(InputError):  # an error is for whatever needs that file to raise
            size = media_size(group[0])
            for item in group:
                _measure(item, size, seen)
            if can_leak:
                seen.prints[start] = fingerprint(next(load(group[:1]))[1].pixels)
        start += len(group)
    problems = [*dataset.problems, *seen.problems, *_leaks(items, seen.prints)]
    return [problem for problem in problems if not problem.fatal]


def survey(items: list[Item]) -> Survey:
    seen, index = Survey(), {id(item): number for number, item in enumerate(items)}
    labelled = [i for group in by_media(items) for i in group[::_VIDEO_STEP] if i.labels]
    shown = {id(item) for item in labelled[:: -(-len(labelled) // _SHEET_TILES) or 1]}
    for group in by_media(items):
        try:
            for item, frame in load(group[::_VIDEO_STEP]):
                size = frame.pixels.shape[1], frame.pixels.shape[0]
                seen.prints[index[id(item)]] = fingerprint(frame.pixels)
                if id(item) in shown:
                    corners, name = item.boxes(*size), item.labels[0].name
                    seen.tiles.append(close_up(frame.pixels, corners[0], corners, name))
        except InputError as error:
            message = str(error).removeprefix(f"{group[0].media}: ")
            seen.problems.append(Problem(str(group[0].media), None, message))
            continue
        for item in group:
            _measure(item, size, seen)
    return seen


def _measure(item: Item, size: tuple[int, int], seen: Survey) -> None:
    if not item.labels:
        return
    corners = item.boxes(*size)
    seen.sizes += boxes.longest_sides(corners).tolist()
    tracks = [(label.name, label.track) for label in item.labels if label.track is not None]
    faults = {
        "two boxes have the same track id": len(set(tracks)) < len(tracks),
        "a box has no area inside the picture": (boxes.areas(corners) <= 0).any(),
        "the same box is labelled twice": len(set(item.labels)) < len(item.labels),
    }
    seen.problems += [Problem(item.title, None, m, fatal=False) for m in faults if faults[m]]


def _leaks(items: list[Item], prints: dict[int, Floats]) -> list[Problem]:
    """One problem for each file outside `train` that has a twin in another split."""
    twins: dict[str, str] = {}
    families: dict[str, dict[str, Item]] = defaultdict(dict)
    for item in items:
        families[origin(item)].setdefault(item.split, item)
    for item in items:
        for other in families[origin(item)].values():
            if _leaks_into(other, item):
                twins.setdefault(str(item.media), f"shares its origin with {other.media}")

    printed = [items[index] for index in prints]
    for index, others in look_alikes(np.array(list(prints.values()))) if prints else ():
        item = printed[index]
        if twin := next((printed[i] for i in others if _leaks_into(printed[i], item)), None):
            twins.setdefault(str(item.media), f"looks nearly the same as {twin.media}")
    advice = "in another split, which inflates scores"
    return [Problem(file, None, f"{twin} {advice}", fatal=False) for file, twin in twins.items()]


def _leaks_into(source: Item, item: Item) -> bool:
    return item.split not in ("train", "", source.split)

"""Pictures that their labels' track ids show to be the frames of a video."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from dronespot.datasets.dataset import Item
from dronespot.media.files import natural_order

_COUNTER = re.compile(r"[-_ ]?(?:frame[-_ ]?)?\d+$", re.IGNORECASE)


def with_sequences(items: list[Item]) -> list[Item]:
    """Pictures in one folder that are named alike but for a counter, and share a track."""
    if all(item.sequence or label.track is None for item in items for label in item.labels):
        return items
    groups = defaultdict(list)
    for item in items:
        name = item.sequence or item.media.parent / _COUNTER.sub("", item.media.stem)
        groups[name].append(item)
    return [item for name, group in groups.items() for item in _joined(name, group)]


def _joined(name: Path, items: list[Item]) -> Iterable[Item]:
    tracks = Counter(track for item in items for track in set(_tracks(item)))
    if items[0].sequence or max(tracks.values(), default=0) < 2:
        return items
    ordered = sorted(items, key=lambda item: natural_order(item.media))
    return (replace(item, sequence=name, frame=frame) for frame, item in enumerate(ordered))


def _tracks(item: Item) -> Iterator[int]:
    return (label.track for label in item.labels if label.track is not None)

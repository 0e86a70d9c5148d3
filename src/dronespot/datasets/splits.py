"""Which split an item is in, as its dataset states it."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from dronespot.datasets.dataset import Item
from dronespot.datasets.folder import Folder

_SPLIT = re.compile(r"(train|val|test)(?:id|idation|ing)?[-_]?(?:\d*|set|dev)", re.IGNORECASE)


def split_named(name: str) -> str:
    """`val` for `valid`, `Validation` or `val2017`; empty for a name that is no split's."""
    match = _SPLIT.fullmatch(name)
    return match[1].lower() if match else ""


def with_splits(folder: Folder, items: Iterable[Item], places: dict[str, str]) -> list[Item]:
    """By a list such as `ImageSets/Main/val.txt`, by `places` from data.yaml, or by folder name."""
    listed = {
        PureWindowsPath(row).name: split_named(file.stem)
        for file in folder.files(".txt")
        if file.stem in ("train", "val", "valid", "test")
        for _, row in folder.rows(file)
    }
    by_folder: dict[Path, str] = {}

    def split(media: Path) -> str:
        if media.parent not in by_folder:
            inside = media.parent.relative_to(folder.root)
            names = [*reversed(inside.parts), folder.root.resolve().name]
            stated = [s for place, s in places.items() if inside.is_relative_to(place)]
            by_folder[media.parent] = next(filter(None, [*map(split_named, names), *stated]), "")
        return by_folder[media.parent] or listed.get(media.stem) or listed.get(media.name, "")

    return [item if item.split else replace(item, split=split(item.media)) for item in items]

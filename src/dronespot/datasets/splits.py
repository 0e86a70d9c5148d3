"""Which split an item is in, as its dataset states it."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from dronespot.datasets.dataset import Item
from dronespot.datasets.folder import Folder
from dronespot.datasets.pairing import pair_listed

_SPLIT = re.compile(r"(train|val|test)(?:id|idation|ing)?[-_]?(?:\d*|set|dev)", re.IGNORECASE)
_LISTS = ("train", "test", "val", "valid", "validation")  # a later one overrules an earlier


def split_named(name: str) -> str:
    """`val` for `valid`, `Validation` or `val2017`; empty for a name that is no split's."""
    match = _SPLIT.fullmatch(name)
    return match[1].lower() if match else ""


def own_folders(path: Path) -> list[str]:
    """The folders on a path that name a scene, rather than a split or a kind of file."""
    return [name for name in path.parts if name != "images" and not split_named(name)]


def folder_split(folder: Folder, place: Path) -> str:
    """By the name of this folder, or else of the nearest around it, up to the dataset's own."""
    names = [*reversed(folder.inside(place).parts), folder.root.resolve().name]
    return next(filter(None, map(split_named, names)), "")


def with_splits(folder: Folder, items: Iterable[Item]) -> list[Item]:
    """By the labels, by `data.yaml`, by folder name, or by a list such as `ImageSets/val.txt`."""
    listed = {} if folder.splits else _listed(folder)
    named, inside = cache(lambda place: folder_split(folder, place)), cache(folder.inside)

    def split(item: Item) -> str:
        by_name = named(item.media.parent)
        if by_name in ("", "train"):  # a list may set a part of train aside, but not the reverse
            by_name = listed.get(item.media) or listed.get(item.media.parent) or by_name
        return item.split or folder.splits.get(item.media) or by_name

    return [
        replace(item, split=split(item), place=inside((item.sequence or item.media).parent))
        for item in items
    ]


def _listed(folder: Folder) -> dict[Path, str]:
    """The split of each picture, video and folder of pictures that a list names."""
    texts, listed = folder.files(".txt"), dict[Path, str]()
    paths = {place: f"/{folder.inside(place).as_posix()}/" for place in folder.images_by_folder}
    for file in (file for name in _LISTS for file in texts if file.stem.lower() == name):
        if file.stem in folder.by_name:  # the labels of val.jpg
            continue
        rows = {row.replace("\\", "/").rstrip("/") for _, row in folder.rows(file)}
        others = [row for row in rows if row.rpartition("/")[2] not in folder.by_name]
        folders = {
            place: row
            for place, path in paths.items()
            for row in others
            if f"/{row.removeprefix('./')}/" in path
        }
        files = pair_listed(folder, file, sorted(rows - set(folders.values())), file.stem)
        listed |= dict.fromkeys([*folders, *files.values()], split_named(file.stem))
    return listed

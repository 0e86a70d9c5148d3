"""A user's own groups of pictures, such as Det-Fly's backgrounds."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path, PureWindowsPath

from dronespot.datasets.dataset import Item
from dronespot.datasets.table import read_table

BY_FOLDER = "folder"


def grouping(groups: str, items: Sequence[Item]) -> Callable[[Item], str]:
    """By `folder`, or by a CSV file with the columns `file` and `group`."""
    if groups == BY_FOLDER:
        return _by_folder(items)
    rows = read_table(Path(groups), ("file", "group"))
    table = {PureWindowsPath(row["file"]).parts: row["group"] for _, row in rows}

    def group(item: Item) -> str:
        parts = item.media.parts
        keys = [*(parts[start:] for start in range(len(parts))), (item.media.stem,)]
        return next((table[key] for key in keys if key in table), "(none)")

    return group


def _by_folder(items: Sequence[Item]) -> Callable[[Item], str]:
    """By the folder's name, or by as much of its path as tells it from its namesakes."""
    folders = {item.media.parent for item in items}
    ends = Counter(path.parts[start:] for path in folders for start in range(len(path.parts)))

    def group(item: Item) -> str:
        parts = item.media.parent.parts
        own = (parts[-n:] for n in range(1, len(parts)) if ends[parts[-n:]] == 1)
        return "/".join(next(own, parts))

    return group

"""A user's own groups of pictures, such as Det-Fly's backgrounds."""

from collections.abc import Callable
from pathlib import Path, PureWindowsPath

from dronespot.datasets.dataset import Item
from dronespot.datasets.table import read_table

BY_FOLDER = "folder"


def grouping(groups: str) -> Callable[[Item], str]:
    """By `folder`, or by a CSV file with the columns `file` and `group`."""
    if groups == BY_FOLDER:
        return lambda item: item.media.parent.name
    rows = read_table(Path(groups), ("file", "group"))
    table = {PureWindowsPath(file).parts: name for _, (file, name) in rows}

    def group(item: Item) -> str:
        parts = item.media.parts
        keys = [*(parts[start:] for start in range(len(parts))), (item.media.stem,)]
        return next((table[key] for key in keys if key in table), "(none)")

    return group

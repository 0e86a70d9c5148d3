"""A user's own groups of pictures, such as Det-Fly's backgrounds."""

import csv
from collections.abc import Callable
from pathlib import Path, PureWindowsPath

from dronespot.core.errors import InputError
from dronespot.core.text import read_text
from dronespot.datasets.dataset import Item

BY_FOLDER = "folder"


def grouping(groups: str) -> Callable[[Item], str]:
    """By `folder`, or by a CSV file with the columns `file` and `group`."""
    if groups == BY_FOLDER:
        return lambda item: item.media.parent.name
    table = _read_table(Path(groups))

    def group(item: Item) -> str:
        parts = item.media.parts
        keys = [*(parts[start:] for start in range(len(parts))), (item.media.stem,)]
        return next((table[key] for key in keys if key in table), "(none)")

    return group


def _read_table(path: Path) -> dict[tuple[str, ...], str]:
    try:
        rows = [[cell.strip() for cell in row] for row in csv.reader(read_text(path).splitlines())]
    except csv.Error as error:
        raise InputError(f"{path}: {error}") from error
    header, *rows = [row for row in rows if any(row)] or [[]]
    header = [name.lower() for name in header]
    if not {"file", "group"} <= set(header) or any(len(row) != len(header) for row in rows):
        raise InputError(f"{path}: expected the comma-separated columns file and group in each row")
    file, group = header.index("file"), header.index("group")
    return {PureWindowsPath(row[file]).parts: row[group] for row in rows}

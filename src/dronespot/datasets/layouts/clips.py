"""Clips: a CSV file beside each video, with columns `frame,label,x,y,w,h`."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from dronespot.datasets.dataset import Item, Label
from dronespot.datasets.folder import Folder
from dronespot.datasets.rows import from_size, whole

_COLUMNS = ("frame", "label", "x", "y", "w", "h")


def find(folder: Folder) -> list[Path]:
    return [file for file in folder.files(".csv") if file.stem in folder.videos_by_stem]


def read(folder: Folder, files: list[Path]) -> Iterator[Item]:
    for file in files:
        with folder.reading(file):
            if video := folder.partner(file, folder.videos_by_stem[file.stem]):
                yield from folder.frames(file, video, _labels(folder, file))


def _labels(folder: Folder, file: Path) -> dict[int, list[Label]]:
    rows = [(line, _fields(row)) for line, row in folder.rows(file)]
    header = [name.lower() for name in rows[0][1]] if rows else []
    if not set(_COLUMNS) <= set(header):
        raise ValueError(f"expected the comma-separated columns {','.join(_COLUMNS)}")
    labels = defaultdict(list)
    for line, fields in rows[1:]:
        if not any(fields):
            continue
        with folder.reading(file, line):
            if len(fields) != len(header):
                raise ValueError(f"expected {len(header)} fields, found {len(fields)}")
            row = dict(zip(header, fields, strict=True))
            box = from_size(row[column] for column in "xywh")
            labels[whole(row["frame"])].append(Label(row["label"], box))
    return labels


def _fields(row: str) -> list[str]:
    try:
        return [field.strip() for field in next(csv.reader([row]))]
    except csv.Error as error:
        raise ValueError(str(error)) from error

"""Clips: a CSV file beside each video, with columns `frame,label,x,y,w,h`."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from dronespot.datasets.dataset import Item, Label
from dronespot.datasets.folder import Folder
from dronespot.datasets.rows import from_size, whole
from dronespot.datasets.table import read_table

_COLUMNS = ("frame", "label", "x", "y", "w", "h")


def find(folder: Folder) -> list[Path]:
    return [file for file in folder.files(".csv") if file.stem in folder.videos_by_stem]


def read(folder: Folder, files: list[Path]) -> Iterator[Item]:
    for file in files:
        with folder.reading(file):
            if video := folder.partner(file, folder.videos_by_stem[file.stem]):
                yield from folder.frames(file, video, _labels(folder, file))


def _labels(folder: Folder, file: Path) -> dict[int, list[Label]]:
    labels = defaultdict(list)
    for line, (frame, name, *box) in read_table(file, _COLUMNS):
        with folder.reading(file, line):
            labels[whole(frame)].append(Label(name, from_size(box)))
    return labels

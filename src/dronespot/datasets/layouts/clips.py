"""Clips: a CSV beside each video, with columns `frame,label,x,y,w,h` and perhaps `track`."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from dronespot.datasets.dataset import Item, Label
from dronespot.datasets.folder import Folder
from dronespot.datasets.pairing import pair
from dronespot.datasets.rows import from_size, rotated, track_id, whole
from dronespot.datasets.table import read_table

_COLUMNS = ("frame", "label", "x", "y", "w", "h")


def find(folder: Folder) -> list[Path]:
    return [file for file in folder.files(".csv") if file.stem in folder.videos_by_stem]


def read(folder: Folder, files: list[Path]) -> Iterator[Item]:
    for file, video in pair(folder, {f: folder.videos_by_stem[f.stem] for f in files}).items():
        with folder.reading(file):
            yield from folder.frames(file, video, _labels(folder, file))


def _labels(folder: Folder, file: Path) -> dict[int, list[Label]]:
    labels = defaultdict(list)
    for line, row in read_table(file, _COLUMNS):
        with folder.reading(file, line):
            if not row["label"]:
                raise KeyError("label")
            box = rotated(from_size(row[key] for key in "xywh"), row.get("rotation") or 0)
            track = track_id(row.get("track") or row.get("track_id"))
            labels[whole(row["frame"])].append(Label(row["label"], box, track))
    return labels

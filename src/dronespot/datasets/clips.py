"""Clip folders: `<split>/x.mp4` beside `x.csv`, whose rows are `frame,label,x,y,w,h`."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dronespot.core.errors import InputError
from dronespot.datasets.example import Example
from dronespot.datasets.rows import at_line, numbers, read_text
from dronespot.media.files import find_files
from dronespot.media.video import VIDEO_SUFFIXES, VideoReader

_COLUMNS = ("frame", "label", "x", "y", "w", "h")

Label = tuple[str, tuple[float, float, float, float]]


def read_clips(folder: Path, split: str, every: int) -> Iterator[Example]:
    """One frame in `every` of each clip."""
    for path in find_files(folder / split, VIDEO_SUFFIXES):
        labels = read_labels(path.with_suffix(".csv"))
        with VideoReader(path) as video:
            for index, frame in enumerate(video):
                if index % every == 0:
                    here = labels.get(index, [])
                    boxes = np.reshape([box for _, box in here], (-1, 4))
                    yield Example(str(path), frame.pixels, boxes, tuple(name for name, _ in here))


def read_labels(path: Path) -> dict[int, list[Label]]:
    """Each frame's class names and boxes."""
    rows = csv.reader(read_text(path).splitlines())
    header = [name.strip().lower() for name in next(rows, [])]
    if not set(_COLUMNS) <= set(header):
        raise InputError(f"{path}: expected comma-separated columns {','.join(_COLUMNS)}")
    labels = defaultdict(list)
    for fields in rows:
        if not "".join(fields).strip():
            continue
        with at_line(path, rows.line_num):
            if len(fields) != len(header):
                raise ValueError(f"expected {len(header)} fields, found {len(fields)}")
            row = dict(zip(header, fields, strict=True))
            frame, x, y, w, h = numbers(row[name] for name in _COLUMNS if name != "label")
            labels[int(frame)].append((row["label"].strip().lower(), (x, y, x + w, y + h)))
    return dict(labels)

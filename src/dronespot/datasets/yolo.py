"""YOLO folders: `images/<split>/x.jpg` beside `labels/<split>/x.txt`, names in `data.yaml`."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import yaml

from dronespot.core import boxes
from dronespot.core.arrays import Boxes
from dronespot.core.errors import InputError
from dronespot.datasets.example import Example
from dronespot.datasets.rows import at_line, numbers, read_text
from dronespot.media.files import find_files
from dronespot.media.images import IMAGE_SUFFIXES, read_image

_SLACK = 0.05  # how far outside 0..1 a coordinate may lie and still be taken for rounding


def read_yolo(folder: Path, split: str) -> Iterator[Example]:
    """A picture with no label file shows no object; so does a folder with no `labels`."""
    images, labels = folder / "images" / split, folder / "labels" / split
    names = _class_names(folder / "data.yaml") if labels.is_dir() else {}
    for path in find_files(images, IMAGE_SUFFIXES):
        pixels = read_image(path)
        found, classes = read_labels(labels / path.relative_to(images).with_suffix(".txt"), names)
        height, width = pixels.shape[:2]
        yield Example(str(path), pixels, found * (width, height, width, height), classes)


def read_labels(path: Path, names: Mapping[int, str]) -> tuple[Boxes, tuple[str, ...]]:
    """Boxes from 0 to 1, and their class names. A polygon row gives the box around it."""
    found, classes = [], []
    for line, row in enumerate(read_text(path).splitlines() if path.exists() else [], 1):
        if not row.strip():
            continue
        with at_line(path, line):
            index, *values = numbers(row.split())
            if index not in names:
                raise ValueError(f"class {index:g} is not among the names in data.yaml")
            found.append(_box(values))
            classes.append(names[int(index)])
    return np.reshape(found, (-1, 4)).clip(0, 1), tuple(classes)


def _box(values: list[float]) -> Boxes:
    if len(values) < 4 or len(values) % 2:
        raise ValueError("expected a class, then x y width height or a polygon's x y pairs")
    if min(values) < -_SLACK or max(values) > 1 + _SLACK:
        raise ValueError("coordinates must be shares of the picture, from 0 to 1, not pixels")
    points = np.reshape(values, (-1, 2))
    if len(points) == 2:
        return boxes.from_centres(points[0], points[1])
    return np.concatenate([points.min(axis=0), points.max(axis=0)])


def _class_names(path: Path) -> dict[int, str]:
    try:
        names = yaml.safe_load(read_text(path))["names"]
        pairs = enumerate(names) if isinstance(names, list) else names.items()
        return {int(index): str(name).strip().lower() for index, name in pairs}
    except InputError:
        raise
    except (yaml.YAMLError, KeyError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"{path}: expected YAML with a list called `names`") from error

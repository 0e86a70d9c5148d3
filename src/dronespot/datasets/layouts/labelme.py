"""LabelMe: a JSON file of shapes for each picture."""

import math
from collections.abc import Iterator
from pathlib import Path

import msgspec

from dronespot.core.text import read_text
from dronespot.datasets.dataset import Corners, Item, Label
from dronespot.datasets.folder import Folder
from dronespot.datasets.layouts.coco import has_keys
from dronespot.datasets.rows import around


class _Shape(msgspec.Struct):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None


class _File(msgspec.Struct):
    shapes: list[_Shape]


def find(folder: Folder) -> list[Path]:
    files = [file for file in folder.files(".json") if file.stem in folder.images_by_stem]
    return files if any(has_keys(file, "shapes") for file in files) else []


def read(folder: Folder, files: list[Path]) -> Iterator[Item]:
    for file in files:
        with folder.reading(file):
            shapes = msgspec.json.decode(read_text(file), type=_File).shapes
            if image := folder.partner(file, folder.images_by_stem[file.stem]):
                yield Item(image, tuple(Label(shape.label, _box(shape)) for shape in shapes))


def _box(shape: _Shape) -> Corners:
    if shape.shape_type in ("point", "points", "line", "linestrip"):
        raise ValueError(f"a {shape.shape_type} says nothing of an object's size")
    if shape.shape_type == "circle":
        (x, y), rim = shape.points
        radius = math.dist((x, y), rim)
        return x - radius, y - radius, x + radius, y + radius
    return around([value for point in shape.points for value in point])

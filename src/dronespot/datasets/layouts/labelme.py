"""LabelMe: a JSON file of shapes for each picture."""

import math
from collections.abc import Iterator
from pathlib import Path

import msgspec

from dronespot.core.text import read_text
from dronespot.datasets.dataset import Corners, Item, Label
from dronespot.datasets.folder import Folder
from dronespot.datasets.layouts.coco import has_keys
from dronespot.datasets.pairing import pair_pictures
from dronespot.datasets.rows import around, stated_size


class _Shape(msgspec.Struct):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None
    difficult: bool | None = None


class _File(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_width: float | None = None
    image_height: float | None = None


def find(folder: Folder) -> list[Path]:
    files = [file for file in folder.files(".json") if file.stem in folder.images_by_stem]
    return files if any(has_keys(file, "shapes") for file in files) else []


def read(folder: Folder, files: list[Path]) -> Iterator[Item]:
    for file, image in pair_pictures(folder, files).items():
        with folder.reading(file):
            content = msgspec.json.decode(read_text(file), type=_File, strict=False)
            labels = (Label(s.label, _box(s), difficult=bool(s.difficult)) for s in content.shapes)
            size = stated_size(content.image_width, content.image_height)
            yield Item(image, tuple(labels), stated_size=size)


def _box(shape: _Shape) -> Corners:
    if shape.shape_type in ("point", "points", "line", "linestrip"):
        raise ValueError(f"a {shape.shape_type} says nothing of an object's size")
    if shape.shape_type == "circle":
        (x, y), rim = shape.points
        radius = math.dist((x, y), rim)
        return x - radius, y - radius, x + radius, y + radius
    return around([value for point in shape.points for value in point])

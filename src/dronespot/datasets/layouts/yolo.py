"""YOLO: a text file for each picture, with rows `class x y w h` or a polygon, all from 0 to 1."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from dronespot.core.text import read_text
from dronespot.datasets.dataset import SPLITS, Corners, Item, Label
from dronespot.datasets.folder import Folder
from dronespot.datasets.rows import around, numbers, whole
from dronespot.datasets.splits import split_named

_ROUNDING = 1e-5
_SLACK = 0.1  # further outside 0 to 1 than this, and the values cannot be shares
_NAME_LISTS = ("classes.txt", "obj.names", "classes.names")


def find(folder: Folder) -> list[Path]:
    return [file for file in folder.files(".txt") if file.stem in folder.images_by_stem]


def read(folder: Folder, files: list[Path]) -> Iterator[Item]:
    """A picture with no label file, in a tree that has some, shows no object."""
    stated = _settings(folder)
    folder.classes = stated.get("names") or _listed_names(folder)
    # Roboflow's paths begin with a `../` that leads nowhere.
    folder.places = {
        str(stated[s]).removeprefix("../"): s for s in reversed(SPLITS) if stated.get(s)
    }
    labels: dict[Path, tuple[Label, ...]] = {}
    for file in files:
        with folder.reading(file):
            image = folder.partner(file, folder.images_by_stem[file.stem])
            if image is None or image in labels:
                raise ValueError(f"{image} has another label file too")
            labels[image] = tuple(_labels(folder, file))

    places = {file.parent for file in files}
    for file in sorted(set(folder.files(".txt")) - set(files)):
        if file.parent in places and file.name not in _NAME_LISTS:
            folder.warn(file, "no picture has this name")
    # Previews and plots beside the dataset are not part of it.
    trees = {_top(folder, image) for image in labels}
    for image in folder.images:
        if _top(folder, image) in trees:
            yield Item(image, labels.get(image, ()), relative=True)


def parse_box(fields: Sequence[str | float]) -> Corners:
    values = numbers(fields)
    if len(values) < 4 or len(values) % 2:
        raise ValueError("expected a class, then x y width height or a polygon's x y pairs")
    if min(values) < -_SLACK or max(values) > 1 + _SLACK:
        raise ValueError("coordinates must be shares of the picture, from 0 to 1, not pixels")
    if len(values) > 4:
        return around(values)
    x, y, width, height = values
    return around([x - width / 2, y - height / 2, x + width / 2, y + height / 2])


def _settings(folder: Folder) -> dict[str, Any]:
    """The contents of `data.yaml`, whatever it is called, if there is one."""
    files = [file for file in folder.files(".yaml", ".yml") if "names" in read_text(file)]
    if not files:
        return {}
    file = min(files, key=lambda file: (len(file.parts), file.stem != "data"))
    with folder.reading(file):
        try:
            content = yaml.safe_load(read_text(file))
        except yaml.YAMLError as error:
            raise ValueError(f"not valid YAML ({' '.join(str(error).split())})") from error
        names = content.get("names") if isinstance(content, dict) else None
        if not isinstance(names, list | dict):
            raise ValueError("expected a list called `names`")
        pairs = enumerate(names) if isinstance(names, list) else names.items()
        return {**content, "names": {whole(index): str(name) for index, name in pairs}}
    return {}


def class_names(folder: Folder) -> dict[int, str]:
    return _settings(folder).get("names") or _listed_names(folder)


def _listed_names(folder: Folder) -> dict[int, str]:
    for file in folder.files(".txt", ".names"):
        if file.name in _NAME_LISTS:
            return dict(enumerate(row for _, row in folder.rows(file)))
    return {}


def _labels(folder: Folder, file: Path) -> Iterator[Label]:
    for line, row in folder.rows(file):
        with folder.reading(file, line):
            index, *fields = row.split()
            box, number = parse_box(fields), whole(index)
            if folder.classes and number not in folder.classes:
                raise ValueError(f"class {number} is not among the dataset's names")
            if min(box) < -_ROUNDING or max(box) > 1 + _ROUNDING:
                folder.warn(file, "a box reaches outside the picture, and is clipped", line)
            yield Label(folder.classes.get(number, str(number)), box)


def _top(folder: Folder, image: Path) -> str:
    parts = image.parts[len(folder.root.parts) : -1]
    return "" if not parts else "/" if split_named(parts[0]) else parts[0]

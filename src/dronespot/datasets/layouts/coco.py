"""COCO: one JSON file for many pictures."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec

from dronespot.core.text import read_text, within_limit
from dronespot.datasets.dataset import Item, Label
from dronespot.datasets.folder import Folder
from dronespot.datasets.pairing import pair_listed
from dronespot.datasets.rows import from_size, rotated, stated_size, track_id
from dronespot.datasets.splits import split_named


class _Image(msgspec.Struct):
    id: int | str
    file_name: str
    width: float | None = None
    height: float | None = None

    @property
    def name(self) -> str:
        return PureWindowsPath(self.file_name).name


class _Category(msgspec.Struct):
    id: int
    name: str
    supercategory: str | None = None


class _Annotation(msgspec.Struct):
    image_id: int | str
    category_id: int
    bbox: list[float | str]
    iscrowd: int | bool = 0
    track_id: int | None = None
    attributes: Any = None
    """Where CVAT puts what COCO has no key for."""

    def label(self, name: str) -> Label:
        more = self.attributes if isinstance(self.attributes, dict) else {}
        box = rotated(from_size(self.bbox), more.get("rotation") or 0)
        track = track_id(more.get("track_id") if self.track_id is None else self.track_id)
        return Label(name, box, track, bool(self.iscrowd), more.get("difficult") in (True, "true"))


class CocoFile(msgspec.Struct):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation]

    @classmethod
    def load(cls, file: Path) -> "CocoFile":
        return msgspec.json.decode(read_text(file), type=cls, strict=False)

    def classes(self) -> dict[int, str]:
        """Without the parent category that Roboflow puts above the real ones."""
        used = {annotation.category_id for annotation in self.annotations}
        parents = {category.supercategory for category in self.categories}
        return {
            c.id: c.name
            for c in self.categories
            if c.id in used or c.supercategory != "none" or c.name not in parents
        }


def find(folder: Folder) -> list[Path]:
    return [file for file in folder.files(".json") if has_keys(file, "categories", "annotations")]


def has_keys(file: Path, *keys: str) -> bool:
    content = within_limit(file).read_bytes().replace(b"\0", b"")
    return all(f'"{key}"'.encode() in content for key in keys)


def read(folder: Folder, files: list[Path]) -> Iterator[Item]:
    for file in files:
        with folder.reading(file):
            yield from _items(folder, file, CocoFile.load(file))


def _items(folder: Folder, file: Path, content: CocoFile) -> Iterator[Item]:
    classes = content.classes()
    folder.classes |= classes
    labels = defaultdict(list)
    for index, entry in enumerate(content.annotations):
        with folder.reading(file):
            try:
                labels[entry.image_id].append(entry.label(classes[entry.category_id]))
            except (KeyError, ValueError) as error:
                cause = f"no category {error}" if isinstance(error, KeyError) else error
                raise ValueError(f"annotations[{index}]: {cause}") from error
    if strays := labels.keys() - {image.id for image in content.images}:
        raise ValueError(f"annotations refer to image {strays.pop()!r}, which is not listed")

    part = file.stem.rpartition("_")[2]  # instances_val2017.json goes with the folder val2017
    paths = pair_listed(folder, file, (image.file_name for image in content.images), part)
    for image in content.images:
        if path := paths.get(image.file_name):
            size, own = stated_size(image.width, image.height), tuple(labels[image.id])
            yield Item(path, own, split=split_named(part), key=image.id, stated_size=size)

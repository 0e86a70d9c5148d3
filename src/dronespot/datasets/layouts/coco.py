"""COCO: one JSON file for many pictures."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

import msgspec

from dronespot.core.text import read_text, within_limit
from dronespot.datasets.dataset import Item, Label
from dronespot.datasets.folder import Folder
from dronespot.datasets.rows import from_size
from dronespot.datasets.splits import split_named


class _Image(msgspec.Struct):
    id: int | str
    file_name: str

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
                name, box = classes[entry.category_id], from_size(entry.bbox)
            except (KeyError, ValueError) as error:
                cause = f"no category {error}" if isinstance(error, KeyError) else error
                raise ValueError(f"annotations[{index}]: {cause}") from error
            labels[entry.image_id].append(Label(name, box, entry.track_id, bool(entry.iscrowd)))
    if strays := labels.keys() - {image.id for image in content.images}:
        raise ValueError(f"annotations refer to image {strays.pop()!r}, which is not listed")

    split = split_named(file.stem.rpartition("_")[2])
    for image in content.images:
        stated = PureWindowsPath(image.file_name)  # which takes either kind of slash
        named = [p for p in folder.images_by_stem.get(stated.stem, []) if p.name == stated.name]
        # instances_val2017.json goes with the folder val2017.
        hint = file.parent.joinpath(
            file.stem.rpartition("_")[2], *stated.parts[bool(stated.anchor) :]
        )
        if path := folder.partner(hint, named):
            yield Item(path, tuple(labels[image.id]), split=split, key=image.id)
        else:
            folder.warn(file, f"{image.file_name} is listed, but not there")

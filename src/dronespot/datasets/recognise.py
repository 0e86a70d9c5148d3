"""Opening a dataset without being told its layout."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from dronespot.core.errors import InputError, UsageError, cause
from dronespot.datasets.data_yaml import YAML_SUFFIXES, DataYaml, find_yamls
from dronespot.datasets.dataset import Dataset, Item
from dronespot.datasets.folder import MEDIA_SUFFIXES, TEXT_SUFFIXES, Folder, Offsets
from dronespot.datasets.layouts import (
    anti_uav,
    clips,
    coco,
    cvat,
    frame_rows,
    labelme,
    mot,
    voc,
    yolo,
)
from dronespot.datasets.sequences import with_sequences
from dronespot.datasets.sizes import fit_to_pictures
from dronespot.datasets.splits import with_splits

UNLABELLED = "unlabelled"
LAYOUTS = {
    "yolo": yolo,
    "coco": coco,
    "voc": voc,
    "cvat": cvat,
    "labelme": labelme,
    "mot": mot,
    "clips": clips,
    "anti-uav": anti_uav,
    "frame-rows": frame_rows,
}


class NoLabelsError(InputError):
    """Nothing in the folder is a label for anything else in it."""


def open_dataset(path: Path, layout: str | None = None, offsets: Offsets | None = None) -> Dataset:
    """Read a folder's labels, or a YAML file's. Faults in them go to `problems`."""
    if layout not in (None, UNLABELLED, *LAYOUTS):
        raise UsageError(
            f"no layout is called {layout}: choose {', '.join([*LAYOUTS, UNLABELLED])}"
        )
    try:
        if layout == UNLABELLED:
            return open_unlabelled(path)
        if path.suffix.lower() in YAML_SUFFIXES and not path.is_dir():
            described = DataYaml.load(path)
            folder = Folder(described.root, offsets)
            return _dataset(folder, "yolo", yolo.read_described(folder, {folder.root: described}))
        if not path.is_dir():
            raise InputError(f"{path}: not a folder")
        return _recognise(Folder(path, offsets), layout) or _part_of_yolo(path, offsets)
    except OSError as error:
        raise InputError(f"{error.filename or path}: {cause(error)}") from error


def open_unlabelled(path: Path) -> Dataset:
    """A picture, a video or a folder of either, taken to show no object at all."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    folder = Folder(path)
    media = [path] if path.is_file() else folder.images + folder.videos
    items: list[Item] = []
    for file in media:
        items += folder.frames(file, file, {}) if Item(file).in_video else [Item(file)]
    if not items:
        raise InputError(f"{path}: holds no pictures or video")
    items = items if path.is_file() else with_splits(folder, items)
    return Dataset(path, UNLABELLED, items, problems=folder.problems)


def _recognise(folder: Folder, layout: str | None) -> Dataset | None:
    names = [layout] if layout else LAYOUTS
    found = {name: files for name in names if (files := LAYOUTS[name].find(folder))}
    if len(found) > 1:
        raise InputError(f"{folder.root}: {_ambiguous(found)}")
    if not found and "yolo" in names and find_yamls(folder):  # which may lead out of the folder
        found = {"yolo": []}
    for name, files in found.items():
        return _dataset(folder, name, LAYOUTS[name].read(folder, files))
    return None


def _dataset(folder: Folder, layout: str, read: Iterable[Item]) -> Dataset:
    items = list(fit_to_pictures(folder, list(read)))
    if not items and not folder.problems:
        raise InputError(f"{folder.root}: {_unknown(folder)}")
    used = {item.media for item in items}
    if unused := [path for path in folder.images + folder.videos if path not in used]:
        reason = "is in no stated split" if folder.splits else "has no labels"
        folder.warn(unused[0], f"{reason}, and is left out ({len(unused)} such files)")
    for pattern in sorted(folder.unused_offsets):
        folder.warn(folder.root, f"the label offset for {pattern} fits no video or its labels")
    items = with_splits(folder, with_sequences(items))

    names = sorted({label.name for item in items for label in item.labels})
    classes = folder.classes or dict(enumerate(names))
    if layout == "yolo" and not folder.classes:
        classes = {int(name): name for name in names}
    return Dataset(folder.root, layout, items, classes, list(dict.fromkeys(folder.problems)))


def _part_of_yolo(path: Path, offsets: Offsets | None) -> Dataset:
    """For `x/images/val`, that part of the `x` that also holds `labels`."""
    for images in (path, *path.parents, *path.resolve().parents, path.resolve()):
        if images.name == "images" and (images.parent / "labels").is_dir():
            dataset = open_dataset(images.parent, "yolo", offsets)
            inside = path if path.is_relative_to(images) else path.resolve()
            return replace(dataset, items=[i for i in dataset.items if inside in i.media.parents])
    raise NoLabelsError(f"{path}: {_unknown(Folder(path))}")


def _ambiguous(found: dict[str, list[Path]]) -> str:
    kinds = " and ".join(f"{name} (such as {files[0]})" for name, files in found.items())
    return f"holds labels in several layouts: {kinds}. Point at one dataset, or name its layout"


def _unknown(folder: Folder) -> str:
    suffixes = MEDIA_SUFFIXES | TEXT_SUFFIXES
    counts = Counter(file.suffix.lower() for file in folder.files(*suffixes))
    found = ", ".join(f"{count} {suffix}" for suffix, count in counts.most_common()) or "nothing"
    return (
        f"no labels that match a picture or video. Found {found}; expected YOLO .txt, VOC .xml or"
        " LabelMe .json files named like their pictures, a COCO .json, CVAT's .xml,"
        " MOTChallenge's gt/gt.txt, or a .csv, .txt or .json named like each video"
    )

"""Opening a dataset without being told its layout."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from dronespot.core.errors import InputError, UsageError, cause
from dronespot.datasets.dataset import Dataset, Item
from dronespot.datasets.folder import TEXT_SUFFIXES, Folder
from dronespot.datasets.layouts import anti_uav, clips, coco, frame_rows, labelme, mot, voc, yolo
from dronespot.datasets.splits import with_splits
from dronespot.media.images import IMAGE_SUFFIXES
from dronespot.media.video import VIDEO_SUFFIXES

LAYOUTS = {
    "yolo": yolo,
    "coco": coco,
    "voc": voc,
    "labelme": labelme,
    "mot": mot,
    "clips": clips,
    "anti-uav": anti_uav,
    "frame-rows": frame_rows,
}


def open_dataset(path: Path, layout: str | None = None) -> Dataset:
    """Read every label, and no pixel. Faults in labels are listed in `problems`, not raised."""
    if path.is_file() and path.suffix.lower() in (".yaml", ".yml"):
        return open_dataset(path.parent, "yolo")
    if layout not in (None, *LAYOUTS):
        raise UsageError(f"no layout is called {layout}: choose {', '.join(LAYOUTS)}")
    if not path.is_dir():
        raise InputError(f"{path}: not a folder")
    try:
        folder = Folder(path)
        names = [layout] if layout else LAYOUTS
        found = {name: files for name in names if (files := LAYOUTS[name].find(folder))}
        if not found and (whole := _yolo_root(path)):
            dataset = open_dataset(whole, "yolo")
            inside = whole / path.resolve().relative_to(whole.resolve())
            return replace(dataset, items=[i for i in dataset.items if inside in i.media.parents])
        if len(found) != 1:
            raise InputError(f"{path}: {_ambiguous(found) if found else _unknown(folder)}")
        [(name, files)] = found.items()
        return _read(folder, name, files)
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
    return Dataset(path, "unlabelled", items if path.is_file() else with_splits(folder, items, {}))


def _read(folder: Folder, layout: str, files: list[Path]) -> Dataset:
    items = list(LAYOUTS[layout].read(folder, files))
    used = {item.media for item in items}
    if unused := [path for path in folder.images + folder.videos if path not in used]:
        folder.warn(unused[0], f"has no labels, and is left out ({len(unused)} such files)")

    items = with_splits(folder, items, folder.places)

    names = sorted({label.name for item in items for label in item.labels})
    classes = folder.classes or dict(enumerate(names))
    if layout == "yolo" and not folder.classes:
        classes = {int(name): name for name in names}
    return Dataset(folder.root, layout, items, classes, list(dict.fromkeys(folder.problems)))


def _yolo_root(path: Path) -> Path | None:
    """For `x/images/val`, the `x` that also holds `labels`."""
    for images in (path, path.parent):
        if images.name == "images" and (images.parent / "labels").is_dir():
            return images.parent
    return None


def _ambiguous(found: dict[str, list[Path]]) -> str:
    kinds = " and ".join(f"{name} (such as {files[0]})" for name, files in found.items())
    return f"holds labels in several layouts: {kinds}. Point at one dataset, or name its layout"


def _unknown(folder: Folder) -> str:
    suffixes = IMAGE_SUFFIXES | VIDEO_SUFFIXES | TEXT_SUFFIXES
    counts = Counter(file.suffix.lower() for file in folder.files(*suffixes))
    found = ", ".join(f"{count} {suffix}" for suffix, count in counts.most_common()) or "nothing"
    return (
        f"no labels that match a picture or video. Found {found}; expected YOLO .txt, VOC .xml or"
        " LabelMe .json files named like their pictures, a COCO .json, MOTChallenge's gt/gt.txt,"
        " or a .csv, .txt or .json named like each video"
    )

"""CVAT's own XML, for images and for video: one file for a whole task."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from dronespot.datasets.dataset import Corners, Item, Label
from dronespot.datasets.folder import Folder
from dronespot.datasets.layouts.voc import has_root, parse_xml
from dronespot.datasets.pairing import pair_listed
from dronespot.datasets.rows import (
    around,
    from_size,
    numbers,
    rotated,
    stated_size,
    track_id,
    whole,
)
from dronespot.datasets.splits import split_named

_FRAME = re.compile(r"frame_(\d+)")


def find(folder: Folder) -> list[Path]:
    return [file for file in folder.files(".xml") if has_root(file, "annotations")]


def read(folder: Folder, files: list[Path]) -> Iterator[Item]:
    for file in files:
        with folder.reading(file):
            root = parse_xml(file, "annotations")
            names = [name.text or "" for name in root.iterfind("meta/*/labels/label/name")]
            folder.classes = folder.classes or dict(enumerate(names))
            images = root.findall("image")
            has_pictures = any(Path(i.get("name", "")).name in folder.by_name for i in images)
            if root.find("track") is None and (has_pictures or (images and not folder.videos)):
                yield from _pictures(folder, file, images)
            else:
                yield from _frames(folder, file, root)


def _pictures(folder: Folder, file: Path, images: list[Element]) -> Iterator[Item]:
    subsets = defaultdict(list)
    for image in images:
        subsets[image.get("subset", "")].append(image)
    for subset, members in subsets.items():
        paths = pair_listed(folder, file, (image.attrib["name"] for image in members), subset)
        for image in members:
            if path := paths.get(image.attrib["name"]):
                size = stated_size(image.get("width"), image.get("height"))
                yield Item(path, tuple(_labels(image)), split=split_named(subset), stated_size=size)


def _frames(folder: Folder, file: Path, root: Element) -> Iterator[Item]:
    if root.findall("meta/project/tasks/task")[1:]:
        raise ValueError("the frames of several videos are numbered as one: export each task alone")
    labels: dict[int, list[Label]] = defaultdict(list)
    for image in root.iterfind("image"):
        labels[whole(image.attrib["id"])] += _labels(image)
    for track in root.iterfind("track"):
        for shape in track.iterfind("*[@frame]"):
            if shape.get("outside") != "1":
                label = Label(track.attrib["label"], _box(shape), track_id(track.get("id")))
                labels[whole(shape.attrib["frame"])].append(label)

    sequence = _sequence(folder, file, root.findtext("meta//source", "").strip())
    start = whole(root.findtext("meta//start_frame") or 0)
    stop = root.findtext("meta//stop_frame")
    step = whole(root.findtext("meta//frame_filter", "").partition("step=")[2] or 1, least=1)
    # Only the frames of the task were looked at; the rest of the video may show anything.
    seen = range(start, whole(stop) + 1 if stop else 2**63, step)
    size = stated_size(
        *(root.findtext(f"meta//original_size/{side}") for side in ("width", "height"))
    )
    split = split_named(root.findtext("meta//subset", ""))

    stems = [_FRAME.fullmatch(path.stem) for path in folder.images_by_folder.get(sequence, ())]
    if stems and all(stems):  # exported frames keep their numbers, and need not begin at 0
        numbered = [int(match[1]) for match in stems if match]
        if lost := labels.keys() - set(numbered):
            folder.warn(file, f"{len(lost)} labelled frames are not in {sequence.name}")
        labels = {index: labels[number] for index, number in enumerate(numbered)}
        seen = range(len(numbered))
    for item in folder.frames(file, sequence, labels):
        if item.labels or item.frame in seen:
            yield replace(item, split=split, stated_size=size)


def _sequence(folder: Folder, file: Path, source: str) -> Path:
    """The frames that were exported with it, the video that it names, or the one video there is."""
    frames = [path for path in folder.images_by_folder if path.is_relative_to(file.parent)]
    exported = [p for p in frames if _FRAME.fullmatch(folder.images_by_folder[p][0].stem)]
    if len(exported) == 1:
        return exported[0]
    if source in folder.by_name and (named := pair_listed(folder, file, [source])):
        return named[source]
    videos = [video for video in folder.videos if video.is_relative_to(file.parent)]
    for options in ([video for video in videos if video.stem == file.stem], videos + frames):
        if len(options) == 1:
            return options[0]
    raise ValueError(f"expected {source or 'one video'} or one folder of frames beside it")


def _labels(image: Element) -> Iterator[Label]:
    for shape in image:
        if shape.tag != "tag":
            track = track_id(shape.findtext("attribute[@name='track_id']"))
            yield Label(shape.attrib["label"], _box(shape), track)


def _box(shape: Element) -> Corners:
    def values(*keys: str) -> list[float]:
        return numbers(shape.attrib[key] for key in keys)

    degrees = shape.get("rotation", 0)
    match shape.tag:
        case "box":
            return rotated(around(values("xtl", "ytl", "xbr", "ybr")), degrees)
        case "ellipse":
            x, y, across, down = values("cx", "cy", "rx", "ry")
            return rotated((x - across, y - down, x + across, y + down), degrees, ellipse=True)
        case "polygon":
            return around(re.split("[,;]", shape.attrib["points"]))
        case "mask":
            return from_size(values("left", "top", "width", "height"))
    raise ValueError(f"a <{shape.tag}> says nothing of an object's size")

"""Pascal VOC: an XML file for each picture, or, in ARD-MAV, for each frame of a video."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from dronespot.core.text import within_limit
from dronespot.datasets.dataset import Item, Label, Size
from dronespot.datasets.folder import Folder, opening
from dronespot.datasets.pairing import names_a_frame, pair_frames, pair_pictures
from dronespot.datasets.rows import around, numbers, rotated, stated_size, track_id

_FRAME = re.compile(r"(.+)_(\d+)")


def find(folder: Folder) -> list[Path]:
    files = folder.files(".xml")
    return files if any(has_root(file, "annotation") for file in files) else []


def read(folder: Folder, files: list[Path]) -> Iterator[Item]:
    """A picture or frame with no XML file is left out: nobody has said what it shows."""
    of_frames = {file for file in files if names_a_frame(folder, file, _FRAME)}
    for file, image in pair_pictures(folder, (f for f in files if f not in of_frames)).items():
        with folder.reading(file):
            labels, size = _content(file)
            yield Item(image, labels, stated_size=size)
    for video, frames in pair_frames(folder, sorted(of_frames), _FRAME, first=1):
        in_frames, size = {}, None
        for frame, file in frames.items():
            with folder.reading(file):
                in_frames[frame], size = _content(file)
        with folder.reading(video):
            for item in folder.frames(video, video, in_frames, listed=True):
                yield replace(item, stated_size=size)


def has_root(file: Path, tag: str) -> bool:
    return bool(re.search(rf"<{tag}\b", opening(file)))


def parse_xml(file: Path, tag: str) -> Element:
    try:
        root = ElementTree.parse(within_limit(file)).getroot()
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"not valid XML ({error})") from error
    if root.tag != tag:
        raise ValueError(f"expected <{tag}>, found <{root.tag}>")
    return root


def _content(file: Path) -> tuple[tuple[Label, ...], Size | None]:
    root = parse_xml(file, "annotation")
    size = stated_size(root.findtext("size/width"), root.findtext("size/height"))
    return tuple(map(_label, root.findall("object"))), size


def _label(thing: Element) -> Label:
    attributes = {  # as CVAT writes them
        entry.findtext("name"): entry.findtext("value")
        for entry in thing.iterfind("attributes/attribute")
    }
    if thing.find("robndbox") is None:
        box = around([_text(thing, f"bndbox/{tag}") for tag in ("xmin", "ymin", "xmax", "ymax")])
        box = rotated(box, attributes.get("rotation") or 0)
    else:  # roLabelImg
        tags = "cx", "cy", "w", "h", "angle"
        x, y, w, h, radians = numbers(_text(thing, f"robndbox/{tag}") for tag in tags)
        box = rotated(around([x - w / 2, y - h / 2, x + w / 2, y + h / 2]), math.degrees(radians))
    difficult = thing.findtext("difficult", "").strip().lower() in ("1", "true")
    track = track_id(attributes.get("track_id") or thing.findtext("trackid"))
    return Label(_text(thing, "name"), box, track, difficult=difficult)


def _text(element: Element, path: str) -> str:
    if not (text := element.findtext(path, "").strip()):
        raise KeyError(path)
    return text

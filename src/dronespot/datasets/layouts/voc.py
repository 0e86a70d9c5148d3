"""Pascal VOC: an XML file for each picture, or, in ARD-MAV, for each frame of a video."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from dronespot.core.text import within_limit
from dronespot.datasets.dataset import Item, Label
from dronespot.datasets.folder import Folder, opening
from dronespot.datasets.rows import around, whole


def find(folder: Folder) -> list[Path]:
    files = folder.files(".xml")
    return files if any("<annotation" in opening(file) for file in files) else []


def read(folder: Folder, files: list[Path]) -> Iterator[Item]:
    """A picture or frame with no XML file is left out: nobody has said what it shows."""
    in_videos: dict[Path, dict[int, tuple[Label, ...]]] = defaultdict(dict)
    for file in files:
        with folder.reading(file):
            name, _, number = file.stem.rpartition("_")
            if image := folder.partner(file, folder.images_by_stem.get(file.stem, [])):
                yield Item(image, _labels(file))
            elif video := folder.partner(file, folder.videos_by_stem.get(name, [])):
                in_videos[video][whole(number, least=1) - 1] = _labels(file)
            else:
                folder.warn(file, "no picture has this name")
    for video, labels in in_videos.items():
        with folder.reading(video):
            yield from folder.frames(video, video, labels, listed=True)


def _labels(file: Path) -> tuple[Label, ...]:
    try:
        root = ElementTree.parse(within_limit(file)).getroot()
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"not valid XML ({error})") from error
    if root.tag != "annotation":
        raise ValueError(f"expected <annotation>, found <{root.tag}>")
    return tuple(
        Label(
            _text(thing, "name"),
            around([_text(thing, f"bndbox/{tag}") for tag in ("xmin", "ymin", "xmax", "ymax")]),
        )
        for thing in root.findall("object")
    )


def _text(element: ElementTree.Element, path: str) -> str:
    if not (text := element.findtext(path, "").strip()):
        raise KeyError(path)
    return text

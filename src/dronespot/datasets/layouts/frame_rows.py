"""Drone-vs-Bird and both forms of NPS-Drones: a text file for each video, a row for each frame."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from dronespot.datasets.dataset import Item, Label
from dronespot.datasets.folder import Folder, opening
from dronespot.datasets.rows import around, from_size, whole

Row = tuple[int, list[Label]]

_NPS_NAME = re.compile(r"(?:clip|video)_0*(\d+)(?:_gt)?", re.IGNORECASE)


def find(folder: Folder) -> list[Path]:
    videos = _videos(folder)
    return [file for file in folder.files(".txt") if _name(file) in videos]


def read(folder: Folder, files: list[Path]) -> Iterator[Item]:
    videos, seen = _videos(folder), set()
    for file in files:
        parse, labels = _parser(opening(file)), {}
        for line, row in folder.rows(file):
            with folder.reading(file, line):
                frame, found = parse(row)
                labels[frame] = found
        with folder.reading(file):
            video = folder.partner(file, videos[_name(file)])
            if video is None or video in seen:
                raise ValueError(f"{video} has another label file too")
            seen.add(video)
            yield from folder.frames(file, video, labels)


def _name(path: Path) -> str:
    """Clip_1.mov, Clip_001.txt and Video_1_gt.txt are one clip."""
    match = _NPS_NAME.fullmatch(path.stem)
    return f"clip_{match[1]}" if match else path.stem


def _videos(folder: Folder) -> dict[str, list[Path]]:
    videos: dict[str, list[Path]] = {}
    for video in folder.videos:
        videos.setdefault(_name(video), []).append(video)
    return videos


def _parser(start: str) -> Callable[[str], Row]:
    if start.startswith("time_layer"):
        return _nps_original
    return _nps_revised if re.match(r"\d+,", start) else _drone_vs_bird


def _drone_vs_bird(row: str) -> Row:
    """`frame count`, then `left top width height class` for each object."""
    frame, groups = _counted(row.split(), 5)
    return frame, [Label(group[4], from_size(group[:4])) for group in groups]


def _nps_revised(row: str) -> Row:
    """`frame,count`, then `x1,y1,x2,y2` for each drone."""
    frame, groups = _counted(row.rstrip(",").split(","), 4)
    return frame, [Label("drone", around(group)) for group in groups]


def _nps_original(row: str) -> Row:
    """`time_layer: frame detections: (top, left, bottom, right), ...`, with frames from 1."""
    match = re.fullmatch(r"time_layer:\s*(\S+)\s+detections:((?:\s*\([^()]*\),?)*)", row)
    if not match:
        raise ValueError("expected `time_layer: N detections:` and tuples")
    boxes = [around(fields.split(",")) for fields in re.findall(r"\((.*?)\)", match[2])]
    labels = [Label("drone", (x1, y1, x2, y2)) for y1, x1, y2, x2 in boxes]
    return whole(match[1], least=1) - 1, labels


def _counted(fields: list[str], width: int) -> tuple[int, list[list[str]]]:
    if len(fields) < 2 or len(fields) != 2 + width * whole(fields[1]):
        raise ValueError(f"expected a frame, a count, and {width} fields for each object")
    return whole(fields[0]), [fields[i : i + width] for i in range(2, len(fields), width)]

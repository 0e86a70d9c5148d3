"""Drone-vs-Bird and both forms of NPS-Drones: a text file for each video, a row for each frame."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from dronespot.datasets.dataset import Item, Label
from dronespot.datasets.folder import Folder, opening
from dronespot.datasets.pairing import pair
from dronespot.datasets.rows import around, from_size, whole

Row = tuple[int, list[Label]]

_NPS_NAME = re.compile(r"(?:clip|video(?=_\d+_gt))_0*(\d+)(?:_gt)?", re.IGNORECASE)


def find(folder: Folder) -> list[Path]:
    return list(_videos(folder))


def read(folder: Folder, files: list[Path]) -> Iterator[Item]:
    for file, video in pair(folder, _videos(folder)).items():
        parse, labels = _parser(opening(file)), defaultdict[int, list[Label]](list)
        for line, row in folder.rows(file):
            with folder.reading(file, line):
                frame, found = parse(row)
                labels[frame] += found
        with folder.reading(file):
            yield from folder.frames(file, video, labels)


def _videos(folder: Folder) -> dict[Path, list[Path]]:
    """Of each text file's name. Failing that, NPS calls Clip_1.mov `Clip_001` and `Video_1_gt`."""
    clips, found = defaultdict(list), {}
    for video in folder.videos:
        if match := _NPS_NAME.fullmatch(video.stem):
            clips[match[1]].append(video)
    for file in folder.files(".txt"):
        videos = folder.videos_by_stem.get(file.stem)
        if not videos and (match := _NPS_NAME.fullmatch(file.stem)):
            videos = folder.videos_by_stem.get(file.stem.removesuffix("_gt")) or clips[match[1]]
        if videos:
            found[file] = videos
    return found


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

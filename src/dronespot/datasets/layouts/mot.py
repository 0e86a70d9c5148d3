"""MOTChallenge: `gt/gt.txt` beside a folder of frames. Frames and pixels count from 1."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dronespot.datasets.dataset import SEQUENCE_RATE, Item, Label
from dronespot.datasets.folder import Folder
from dronespot.datasets.rows import from_size, numbers, stated_size, track_id, whole


def find(folder: Folder) -> list[Path]:
    return [file for file in folder.files(".txt") if file.parts[-2:] == ("gt", "gt.txt")]


def read(folder: Folder, files: list[Path]) -> Iterator[Item]:
    for file in files:
        labels, info_file = _labels(folder, file), file.parents[1] / "seqinfo.ini"
        info, size, rate = _settings(folder, info_file), None, SEQUENCE_RATE
        with folder.reading(info_file):
            size = stated_size(info.get("imwidth"), info.get("imheight"))
            rate = max(0, *numbers([info.get("framerate") or 0])) or SEQUENCE_RATE
        with folder.reading(file):
            beside = [path for path in folder.images_by_folder if path.parent == file.parents[1]]
            beside = [path for path in beside if path.name == info.get("imdir")] or beside
            if len(beside) != 1:
                raise ValueError("expected one folder of frames, such as img1, beside gt")
            count = len(folder.images_by_folder[beside[0]])
            if (length := info.get("seqlength") or str(count)) != str(count):
                folder.warn(info_file, f"states {length} frames, but {beside[0].name} has {count}")
            for item in folder.frames(file, beside[0], labels):
                yield replace(item, stated_size=size, rate=rate)


def _labels(folder: Folder, file: Path) -> dict[int, list[Label]]:
    """Classes count from 1 in `labels.txt`. Without that file, class 1 is the drone."""
    listed = file.with_name("labels.txt")
    names = [row for _, row in folder.rows(listed)] if listed.is_file() else []
    folder.classes = folder.classes or dict(enumerate(names))
    labels = defaultdict(list)
    for line, row in folder.rows(file):
        with folder.reading(file, line):
            fields = row.split(",")
            if len(fields) < 6:
                raise ValueError("expected frame,id,left,top,width,height")
            frame, track, left, top, width, height, consider, kind = numbers([*fields, 1, 1][:8])
            box = from_size([left - 1, top - 1, width, height])
            label = Label(_name(kind, names), box, track_id(track), not consider)
            labels[whole(frame, least=1) - 1].append(label)
    return labels


def _name(kind: float, names: list[str]) -> str:
    if not names:
        return "drone" if kind in (1, -1) else f"{kind:g}"
    if kind == -1 and len(names) == 1:
        return names[0]
    if kind not in range(1, len(names) + 1):
        raise ValueError(f"class {kind:g} is not among the {len(names)} in labels.txt")
    return names[int(kind) - 1]


def _settings(folder: Folder, file: Path) -> dict[str, str]:
    pairs = [row.partition("=") for _, row in folder.rows(file)] if file.is_file() else []
    return {key.strip().lower(): value.strip() for key, _, value in pairs}

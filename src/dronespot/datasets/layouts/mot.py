"""MOTChallenge: `gt/gt.txt` beside a folder of frames. Frames and pixels count from 1."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from dronespot.datasets.dataset import Item, Label
from dronespot.datasets.folder import Folder
from dronespot.datasets.rows import from_size, numbers, whole


def find(folder: Folder) -> list[Path]:
    return [file for file in folder.files(".txt") if file.parts[-2:] == ("gt", "gt.txt")]


def read(folder: Folder, files: list[Path]) -> Iterator[Item]:
    for file in files:
        labels = defaultdict(list)
        for line, row in folder.rows(file):
            with folder.reading(file, line):
                fields = row.split(",")
                if len(fields) < 6:
                    raise ValueError("expected frame,id,left,top,width,height")
                frame, track, left, top, width, height, consider, kind = numbers(
                    [*fields, 1, 1][:8]
                )
                name = "drone" if kind in (1, -1) else f"{kind:g}"
                box = from_size([left - 1, top - 1, width, height])
                labels[whole(frame, least=1) - 1].append(Label(name, box, int(track), not consider))
        with folder.reading(file):
            beside = [path for path in folder.images_by_folder if path.parent == file.parents[1]]
            if len(beside) != 1:
                raise ValueError("expected one folder of frames, such as img1, beside gt")
            yield from folder.frames(file, beside[0], labels)

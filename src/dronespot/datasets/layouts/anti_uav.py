"""Anti-UAV and DUT Anti-UAV tracking: one box or none for every frame, as JSON or as text."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from dronespot.core.text import read_text
from dronespot.datasets.dataset import Item, Label
from dronespot.datasets.folder import Folder
from dronespot.datasets.layouts.coco import has_keys
from dronespot.datasets.pairing import pair
from dronespot.datasets.rows import from_size, numbers


class _File(msgspec.Struct):
    gt_rect: list[list[float] | None]
    exist: list[int | bool] | None = None


def find(folder: Folder) -> list[Path]:
    sequences = {f"{path.name}_gt" for path in folder.images_by_folder}
    texts = [file for file in folder.files(".txt") if file.stem in sequences]
    return texts + [file for file in folder.files(".json") if has_keys(file, "gt_rect")]


def read(folder: Folder, files: list[Path]) -> Iterator[Item]:
    texts = {
        file: [path for path in folder.images_by_folder if f"{path.name}_gt" == file.stem]
        for file in files
        if file.suffix.lower() == ".txt"
    }
    for file, sequence in pair(folder, texts).items():
        yield from folder.frames(file, sequence, _from_text(folder, file), listed=True)
    for file in (file for file in files if file not in texts):
        with folder.reading(file):
            name = file.stem.removesuffix("_gt").removesuffix("_label")
            beside = [v for v in folder.videos_by_stem.get(name, []) if v.parent == file.parent]
            if not beside and file.parent not in folder.images_by_folder:
                raise ValueError("neither a video of its name nor frames lie beside it")
            sequence = beside[0] if beside else file.parent
            yield from folder.frames(file, sequence, _from_json(file), listed=True)


def _from_json(file: Path) -> dict[int, list[Label]]:
    content = msgspec.json.decode(read_text(file), type=_File)
    exist = content.exist or [1] * len(content.gt_rect)
    if len(exist) != len(content.gt_rect):
        raise ValueError(f"{len(exist)} values in `exist`, but {len(content.gt_rect)} boxes")
    return {i: _label(box) if box and exist[i] else [] for i, box in enumerate(content.gt_rect)}


def _from_text(folder: Folder, file: Path) -> dict[int, list[Label]]:
    labels = {}
    for frame, (line, row) in enumerate(folder.rows(file)):
        with folder.reading(file, line):
            labels[frame] = _label(row.replace(",", " ").split())
    return labels


def _label(fields: Sequence[float | str]) -> list[Label]:
    values = numbers(fields, 4)
    return [Label("drone", from_size(values), track=1)] if min(values[2:]) > 0 else []

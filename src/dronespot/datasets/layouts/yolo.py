"""YOLO: a text file for each picture, with rows `class x y w h` or a polygon, all from 0 to 1."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from dronespot.datasets.data_yaml import DataYaml, find_yamls
from dronespot.datasets.dataset import Corners, Item, Label
from dronespot.datasets.folder import Folder
from dronespot.datasets.pairing import names_a_frame, pair_frames, pair_pictures
from dronespot.datasets.rows import around, numbers, whole
from dronespot.datasets.splits import folder_split, split_named

Names = dict[int, str]

_FRAME = re.compile(r"(.+)_frame(\d+)")  # as `detect` names a frame of a video
_ROUNDING = 1e-5
_SLACK = 0.1  # further outside 0 to 1 than this, and the values cannot be shares
_NAME_LISTS = ("classes.txt", "obj.names", "classes.names")


def find(folder: Folder) -> list[Path]:
    return [
        file
        for file in folder.files(".txt")
        if file.stem in folder.images_by_stem or names_a_frame(folder, file, _FRAME)
    ]


def read(folder: Folder, files: list[Path]) -> Iterator[Item]:
    return read_described(folder, find_yamls(folder))


def read_described(folder: Folder, yamls: Mapping[Path, DataYaml]) -> Iterator[Item]:
    """A picture with no label file, in a tree that has some, shows no object."""
    for described in yamls.values():
        _take_splits(folder, described)
    files, reader = find(folder), _Reader(folder, yamls)
    folder.classes = reader.names(folder.root)
    label_files = {
        image: file
        for file, image in pair_pictures(
            folder, (file for file in files if file.stem in folder.images_by_stem)
        ).items()
    }
    places = {file.parent for file in files}
    for file in sorted(set(folder.files(".txt")) - set(files)):
        is_list = file.name in _NAME_LISTS or split_named(file.stem.rpartition("_")[2])
        if file.parent in places and not is_list:
            folder.warn(file, "no picture has this name")

    # Previews and plots beside the dataset are not part of it.
    trees = {_top(folder, image) for image in label_files}
    for image in folder.images if label_files else ():
        if image in folder.splits or (
            _top(folder, image) in trees and reader.may_hold(image.parent)
        ):
            labels = reader.labels(label_files[image]) if image in label_files else ()
            yield Item(image, labels, relative=True)
    of_frames = [file for file in files if file.stem not in folder.images_by_stem]
    for video, frames in pair_frames(folder, of_frames, _FRAME, first=0):
        if video in folder.splits or reader.may_hold(video.parent):
            in_frames = {frame: reader.labels(file) for frame, file in frames.items()}
            with folder.reading(video):
                for item in folder.frames(video, video, in_frames, listed=True):
                    yield replace(item, relative=True)
    if reader.scored:
        folder.warn(
            min(reader.scored), f"a model made these boxes ({len(reader.scored)} such files)"
        )


def parse_box(fields: Sequence[str | float]) -> Corners:
    values = numbers(fields)
    if len(values) < 4 or len(values) % 2:
        raise ValueError("expected a class, then x y width height or a polygon's x y pairs")
    if min(values) < -_SLACK or max(values) > 1 + _SLACK:
        raise ValueError("coordinates must be shares of the picture, from 0 to 1, not pixels")
    if len(values) > 4:
        return around(values)
    x, y, width, height = values
    return around([x - width / 2, y - height / 2, x + width / 2, y + height / 2])


def class_names(folder: Folder) -> Names:
    return _Reader(folder, find_yamls(folder)).names(folder.root)


class _Reader:
    """Reads each label file by the `data.yaml` or the list of names that lies nearest above it."""

    def __init__(self, folder: Folder, yamls: Mapping[Path, DataYaml]) -> None:
        self._folder, self._yamls = folder, yamls
        self._stated = {place: stated.names for place, stated in yamls.items() if stated.names}
        self._listed = {
            file.parent: dict(enumerate(row for _, row in folder.rows(file)))
            for file in reversed(folder.files(".txt", ".names"))
            if file.name in _NAME_LISTS
        }
        self.names, self.may_hold = cache(self._names), cache(self._may_hold)
        self.scored: set[Path] = set()
        """The files with a detector's score in their rows."""

    def labels(self, file: Path) -> tuple[Label, ...]:
        names, labels = self.names(file.parent), []
        for line, row in self._folder.rows(file):
            with self._folder.reading(file, line):
                index, *fields = row.split()
                if len(fields) == 5:
                    if not 0 <= numbers([fields.pop()])[0] <= 1:
                        raise ValueError("a sixth value must be a score, from 0 to 1")
                    self.scored.add(file)
                box, number = parse_box(fields), whole(index)
                if names and number not in names:
                    raise ValueError(f"class {number} is not among the dataset's names")
                if min(box) < -_ROUNDING or max(box) > 1 + _ROUNDING:
                    self._folder.warn(
                        file, "a box reaches outside the picture, and is clipped", line
                    )
                labels.append(Label(names.get(number, str(number)), box))
        return tuple(labels)

    def _names(self, place: Path) -> Names:
        upwards = [place, *place.parents]
        above = [own[p] for own in (self._stated, self._listed) for p in upwards if p in own]
        return next(iter([*above, *self._stated.values(), *reversed(self._listed.values())]), {})

    def _may_hold(self, place: Path) -> bool:
        """Whether pictures here can join a split unstated: not one whose members are stated."""
        split = folder_split(self._folder, place) or "train"
        above = (self._yamls[p] for p in (place, *place.parents) if p in self._yamls)
        return not any(split in described.splits for described in above)


def _take_splits(folder: Folder, described: DataYaml) -> None:
    """Its pictures may lie anywhere, and then their labels are where YOLO looks for them."""
    if members := described.members(folder):
        labels = (file for picture in members for file in _label_places(picture) if file.is_file())
        own = folder.include([*members, *labels])
        folder.splits |= {own[picture]: split for picture, split in members.items()}


def _label_places(picture: Path) -> set[Path]:
    beside = picture.with_suffix(".txt")
    return {beside, Path("/labels/".join(beside.absolute().as_posix().rsplit("/images/", 1)))}


def _top(folder: Folder, image: Path) -> str:
    parts = image.parts[len(folder.root.parts) : -1] if folder.root in image.parents else ("..",)
    return "" if not parts else "/" if split_named(parts[0]) else parts[0]

"""What every layout is read into."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Boxes
from dronespot.core.errors import InputError
from dronespot.media.video import VIDEO_SUFFIXES

Corners = tuple[float, float, float, float]
Size = tuple[int, int]
SPLITS = ("train", "val", "test")
SEQUENCE_RATE = 30.0
"""Frames a second assumed for a folder of frames that states no rate."""


def frame_stem(video: str, frame: int) -> str:
    """What a frame is called where it needs a file name or an id of its own."""
    return f"{video}_frame{frame:06}"


@dataclass(frozen=True, slots=True)
class Label:
    name: str
    box: Corners
    track: int | None = None
    crowd: bool = False
    """A region in which detections count neither for nor against."""
    difficult: bool = False
    """An object to train on that, like a crowd, is not scored."""


@dataclass(frozen=True, slots=True)
class Item:
    """A picture, or one frame of a video, with every object in it."""

    media: Path
    labels: tuple[Label, ...] = ()
    relative: bool = False
    """Whether boxes are shares of the picture's size, which is not known until it is opened."""
    sequence: Path | None = None
    """The video, or the folder of frames, that it is part of."""
    frame: int = 0
    split: str = ""
    key: int | str | None = None
    """Its id in a COCO file."""
    stated_size: Size | None = None
    """The width and height that its labels were made for, if they say."""
    rate: float = SEQUENCE_RATE
    """Frames a second, in a folder of frames."""
    place: Path = Path()
    """The folder that holds its sequence, or else its picture, relative to the dataset."""

    @property
    def path_in_dataset(self) -> Path:
        """What tells its video or picture from every other, wherever the dataset is moved."""
        return self.place / (self.sequence or self.media).name

    @property
    def in_video(self) -> bool:
        return self.media.suffix.lower() in VIDEO_SUFFIXES

    @property
    def stem(self) -> str:
        return frame_stem(self.media.stem, self.frame) if self.in_video else self.media.stem

    @property
    def title(self) -> str:
        return f"{self.media}, frame {self.frame}" if self.in_video else str(self.media)

    def boxes(self, width: int, height: int, as_stated: bool = False) -> Boxes:
        """In pixels, clipped to the picture. `as_stated` lets pixel labels overhang it."""
        corners = np.array([label.box for label in self.labels], float).reshape(-1, 4)
        if as_stated and not self.relative:
            return corners
        return boxes.clip(corners * ((width, height) * 2 if self.relative else 1), width, height)


@dataclass(frozen=True)
class Problem:
    file: str
    line: int | None
    message: str
    fatal: bool = True
    """If not, the data is usable as it was read."""

    def __str__(self) -> str:
        return f"{self.file}{f', line {self.line}' if self.line else ''}: {self.message}"


@dataclass(frozen=True)
class Dataset:
    root: Path
    layout: str
    items: list[Item]
    classes: Mapping[int, str] = field(default_factory=dict)
    """Names by the number that the label files use."""
    problems: list[Problem] = field(default_factory=list)

    def sound(self) -> "Dataset":
        """This dataset, unless some of its labels could not be read."""
        if fatal := [problem for problem in self.problems if problem.fatal]:
            more = f" (`dronespot data check` lists {len(fatal) - 1} more)" if fatal[1:] else ""
            raise InputError(f"{fatal[0]}{more}")
        return self

    def only(self, splits: Iterable[str]) -> "Dataset":
        wanted = set(splits)
        return replace(self, items=[item for item in self.items if item.split in wanted])

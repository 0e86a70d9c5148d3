"""A dataset's folder as its readers see it: its files, and what went wrong."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

from dronespot.core.text import read_text
from dronespot.datasets.dataset import Item, Label, Problem
from dronespot.media.files import find_files, natural_order
from dronespot.media.images import IMAGE_SUFFIXES
from dronespot.media.video import VIDEO_SUFFIXES, VideoReader

TEXT_SUFFIXES = frozenset({".csv", ".json", ".names", ".txt", ".xml", ".yaml", ".yml"})
MEDIA_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES

Key = TypeVar("Key")
Offsets = Mapping[str, int]
"""What to add to the frame numbers of labels, by a pattern for the label file or its video."""


class Folder:
    def __init__(self, root: Path, offsets: Offsets | None = None) -> None:
        self.root = root
        self.problems: list[Problem] = []
        self.classes: dict[int, str] = {}
        self.splits: dict[Path, str] = {}
        """Of the pictures and videos that a `data.yaml` assigns to one."""
        self._offsets = offsets or {}
        self.unused_offsets = set(self._offsets)
        self._resolve: Callable[[Path], Path] = cache(Path.resolve)
        self._index(find_files(root, TEXT_SUFFIXES | MEDIA_SUFFIXES))

    def _index(self, paths: Iterable[Path]) -> None:
        self._files = _grouped(paths, lambda path: path.suffix.lower())
        self.images = self.files(*IMAGE_SUFFIXES)
        self.videos = self.files(*VIDEO_SUFFIXES)
        self.images_by_stem = _grouped(self.images, lambda path: path.stem)
        self.videos_by_stem = _grouped(self.videos, lambda path: path.stem)
        for name in ("images_by_folder", "by_name"):
            vars(self).pop(name, None)

    def files(self, *suffixes: str) -> list[Path]:
        return sorted((path for s in suffixes for path in self._files.get(s, ())), key=str)

    def include(self, paths: Iterable[Path]) -> dict[Path, Path]:
        """Takes in files from outside the root. Gives the path by which each is known here."""
        known = {self.real(path): path for path in self.files(*self._files)}
        count = len(known)
        own = {path: known.setdefault(self.real(path), self.real(path)) for path in paths}
        if len(known) > count:
            self._index(known.values())
        return own

    def real(self, path: Path) -> Path:
        """One spelling for each file. A link to a file stays, since its labels go by its name."""
        return self._resolve(path.parent) / path.name

    def inside(self, path: Path) -> Path:
        return Path(os.path.relpath(path, self.root))

    @cached_property
    def images_by_folder(self) -> dict[Path, list[Path]]:
        return _grouped(sorted(self.images, key=natural_order), lambda path: path.parent)

    @cached_property
    def by_name(self) -> dict[str, list[Path]]:
        """Pictures and videos, by their names with and without the suffix."""
        media = self.images + self.videos
        return _grouped(media, lambda path: path.stem) | _grouped(media, lambda path: path.name)

    def refuse(self, file: Path, message: str, line: int | None = None) -> None:
        self.problems.append(Problem(str(file), line, message))

    def warn(self, file: Path, message: str, line: int | None = None) -> None:
        self.problems.append(Problem(str(file), line, message, fatal=False))

    @contextmanager
    def reading(self, file: Path, line: int | None = None) -> Iterator[None]:
        """Notes a fault in this file or line, and goes on with the next."""
        try:
            yield
        except KeyError as error:
            self.refuse(file, f"{error} is missing", line)
        except (ValueError, TypeError, RecursionError) as error:
            self.refuse(file, str(error).removeprefix(f"{file}: "), line)

    def rows(self, file: Path) -> list[tuple[int, str]]:
        """The lines that are not blank, with their numbers."""
        with self.reading(file):
            lines = read_text(file).split("\n")
            return [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
        return []

    def frames(
        self,
        file: Path,
        sequence: Path,
        labels: Mapping[int, Sequence[Label]],
        listed: bool = False,
    ) -> Iterator[Item]:
        """An item for each frame of a video or folder; if `listed`, only those in `labels`."""
        pictures = self.images_by_folder.get(sequence)
        if pictures:
            count = len(pictures)
        else:
            with VideoReader(sequence) as video:
                count = video.count()
        offset = self._offset(file, sequence)
        labels = {frame + offset: found for frame, found in labels.items()}
        stated = max(labels, default=-1) + 1
        if stated > count or (listed and stated < count):
            self.warn(file, f"labels for {stated} frames, but {sequence.name} has {count}")
        # Frames that the offset leaves without labels are not known to be empty.
        for frame in range(max(offset, 0), min(count, max(stated, count + offset))):
            if frame in labels or not listed:
                media = pictures[frame] if pictures else sequence
                yield Item(media, tuple(labels.get(frame, ())), sequence=sequence, frame=frame)

    def _offset(self, file: Path, sequence: Path) -> int:
        """By the last pattern that fits."""
        fitting = [name for name in self._offsets if file.match(name) or sequence.match(name)]
        self.unused_offsets -= set(fitting)
        return self._offsets[fitting[-1]] if fitting else 0


def opening(file: Path) -> str:
    """A file's first characters, by which its syntax is told."""
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        return text.read(400).replace("\0", "").lstrip("\ufffd").lstrip()


def _grouped(paths: Iterable[Path], key: Callable[[Path], Key]) -> dict[Key, list[Path]]:
    index = defaultdict(list)
    for path in paths:
        index[key(path)].append(path)
    return dict(index)

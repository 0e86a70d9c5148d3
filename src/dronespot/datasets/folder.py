"""A dataset's folder as its readers see it: the files, which belong together, what went wrong."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from dronespot.core.errors import InputError
from dronespot.core.text import read_text
from dronespot.datasets.dataset import Item, Label, Problem
from dronespot.media.files import find_files, natural_order
from dronespot.media.images import IMAGE_SUFFIXES
from dronespot.media.video import VIDEO_SUFFIXES, VideoReader

TEXT_SUFFIXES = frozenset({".csv", ".json", ".names", ".txt", ".xml", ".yaml", ".yml"})


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.problems: list[Problem] = []
        self.classes: dict[int, str] = {}
        self.places: dict[str, str] = {}
        """Paths that the dataset itself assigns to splits."""
        self._files: dict[str, list[Path]] = defaultdict(list)
        for path in find_files(root, TEXT_SUFFIXES | IMAGE_SUFFIXES | VIDEO_SUFFIXES):
            self._files[path.suffix.lower()].append(path)
        self.images = self.files(*IMAGE_SUFFIXES)
        self.videos = self.files(*VIDEO_SUFFIXES)
        self.images_by_stem = _index(self.images, lambda path: path.stem)
        self.videos_by_stem = _index(self.videos, lambda path: path.stem)

    def files(self, *suffixes: str) -> list[Path]:
        return sorted((path for suffix in suffixes for path in self._files[suffix]), key=str)

    @cached_property
    def images_by_folder(self) -> dict[Path, list[Path]]:
        folders = defaultdict(list)
        for path in sorted(self.images, key=natural_order):
            folders[path.parent].append(path)
        return dict(folders)

    def warn(self, file: Path, message: str, line: int | None = None) -> None:
        self.problems.append(Problem(str(file), line, message, fatal=False))

    @contextmanager
    def reading(self, file: Path, line: int | None = None) -> Iterator[None]:
        """Notes a fault in this file or line, and goes on with the next."""
        try:
            yield
        except KeyError as error:
            self.problems.append(Problem(str(file), line, f"{error} is missing"))
        except (ValueError, TypeError, RecursionError) as error:
            message = str(error).removeprefix(f"{file}: ")
            self.problems.append(Problem(str(file), line, message))

    def rows(self, file: Path) -> list[tuple[int, str]]:
        """The lines that are not blank, with their numbers."""
        with self.reading(file):
            lines = read_text(file).split("\n")
            return [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
        return []

    def partner(self, label: Path, candidates: Sequence[Path]) -> Path | None:
        """Of files with the right name, the one whose folders are most like the label's."""
        if len(candidates) <= 1:
            return candidates[0] if candidates else None
        folders = set(label.parent.parts)
        likeness = [
            (len(folders & set(path.parent.parts)), -len(path.parts)) for path in candidates
        ]
        best = [
            path for path, own in zip(candidates, likeness, strict=True) if own == max(likeness)
        ]
        if best[1:]:
            raise InputError(f"it could belong to {best[0]} or to {best[1]}")
        return best[0]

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
        stated = max(labels, default=-1) + 1
        if stated > count or (listed and stated < count):
            self.warn(file, f"labels for {stated} frames, but {sequence.name} has {count}")
        for frame in range(count):
            if frame in labels or not listed:
                media = pictures[frame] if pictures else sequence
                yield Item(media, tuple(labels.get(frame, ())), sequence=sequence, frame=frame)


def opening(file: Path) -> str:
    """A file's first characters, by which its syntax is told."""
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        return text.read(400).replace("\0", "").lstrip("\ufffd").lstrip()


def _index(paths: list[Path], key: Callable[[Path], str]) -> dict[str, list[Path]]:
    index = defaultdict(list)
    for path in paths:
        index[key(path)].append(path)
    return dict(index)

"""The files behind the paths that a user names."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from dronespot.core.errors import InputError, cause
from dronespot.core.regular_file import refuse_special
from dronespot.media.files import is_hidden, walk
from dronespot.media.images import IMAGE_SUFFIXES, is_image
from dronespot.media.video import VIDEO_SUFFIXES

MEDIA_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES


@dataclass(frozen=True)
class Source:
    path: str
    """As given, joined with the file's name under a folder."""
    name: Path
    """What its annotated copy is called, under the folder for those."""

    @cached_property
    def is_video(self) -> bool:
        suffix = self.name.suffix.lower()
        return suffix in VIDEO_SUFFIXES if suffix in MEDIA_SUFFIXES else not is_image(self.path)


class Found(NamedTuple):
    sources: list[Source]
    problems: list[InputError]
    """A path that gave no source, or a folder that could not be listed."""
    skipped: Counter[str]
    """What else the folders hold, by suffix, or as `hidden`."""


def find_sources(paths: Iterable[str], save: Path | None = None) -> Found:
    """Each file once. Earlier copies under `save` are no input."""
    sources: dict[str, Source] = {}
    problems: list[InputError] = []
    skipped: set[Path] = set()

    def report(error: OSError) -> None:
        problems.append(InputError(f"{error.filename}: {cause(error)}"))

    for path in paths:
        try:
            os.stat(path)  # noqa: PTH116 - Path("") would be the current folder
            refuse_special(path)
            given = Path(path)
            if not given.is_dir():
                sources[path] = Source(path, Path(given.name))
                continue
            names = sorted(_without_copies(walk(given, report), given, save), key=str)
            skipped.update(given / name for name in filterfalse(_is_media, names))
            if not any(map(_is_media, names)):
                raise InputError(f"{path}: holds no pictures or video")
            for name in filter(_is_media, names):
                joined = os.path.join(path, name)  # noqa: PTH118 - keeps "./"
                sources[joined] = Source(joined, name)
        except InputError as error:
            problems.append(error)
        except OSError as error:
            report(error)
    kinds = Counter(map(_kind, skipped.difference(map(Path, sources))))
    return Found(list(sources.values()), problems, kinds)


def _without_copies(files: Iterable[Path], folder: Path, save: Path | None) -> Iterator[Path]:
    """Their names under `folder`."""
    names = (file.relative_to(folder) for file in files)
    if not save or folder.resolve() not in save.resolve().parents:
        return names
    copies = save.resolve().relative_to(folder.resolve())
    return (name for name in names if copies not in name.parents)


def _is_media(path: Path) -> bool:
    return _kind(path) in MEDIA_SUFFIXES


def _kind(path: Path) -> str:
    return "hidden" if is_hidden(path) else path.suffix.lower() or "without a suffix"

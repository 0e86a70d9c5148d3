"""The files behind the paths that a user names."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dronespot.core.errors import InputError, cause
from dronespot.media.files import find_files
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


def find_sources(
    paths: Iterable[str], save: Path | None = None
) -> tuple[list[Source], list[InputError]]:
    """Each file once, and the paths that gave none. Earlier copies under `save` are no input."""
    sources: dict[str, Source] = {}
    problems = []
    for path in paths:
        try:
            sources |= {source.path: source for source in _expand(path, save)}
        except InputError as error:
            problems.append(error)
        except OSError as error:
            problems.append(InputError(f"{path}: {cause(error)}"))
    return list(sources.values()), problems


def _expand(path: str, save: Path | None) -> list[Source]:
    os.stat(path)  # noqa: PTH116 - Path("") would be the current folder
    given = Path(path)
    if not given.is_dir():
        return [Source(path, Path(given.name))]
    names = [file.relative_to(given) for file in find_files(given, MEDIA_SUFFIXES)]
    if save and given.resolve() in save.resolve().parents:
        copies = save.resolve().relative_to(given.resolve())
        names = [name for name in names if copies not in name.parents]
    if not names:
        raise InputError(f"{path}: holds no pictures or video")
    return [Source(os.path.join(path, name), name) for name in names]  # noqa: PTH118 - keeps "./"

"""Writing so that a kill or a full disk leaves the old state or the new one, never half."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from uuid import uuid4

from dronespot.core.errors import OutputError, UsageError, cause


@contextmanager
def writing(target: object) -> Iterator[None]:
    """Turns the system's errors into one that names the target."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"{target}: {cause(error)}") from error


def write_atomically(path: Path, content: bytes) -> None:
    """Of several threads or processes that write one path, the last to finish wins, whole."""
    with writing(path):
        if path.exists() and not path.is_file():  # such as /dev/null, which must not be replaced
            raise OutputError(f"{path}: not a file")
        path = path.resolve()
        draft = _draft_of(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def require_replaceable(path: Path, signature: bytes) -> None:
    """A file that holds anything must begin as dronespot's own do: `signature` is a pattern."""
    with writing(path):
        if not path.is_file():
            return
        with path.open("rb") as file:
            start = file.read(2**16)
    if start and not re.match(signature, start):
        raise UsageError(f"{path}: would be overwritten, and holds no results of dronespot's")


def require_empty(folder: Path, advice: str = "choose a new or empty folder") -> None:
    with writing(folder):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UsageError(f"{folder}: already in use; {advice}")


@contextmanager
def building_folder(folder: Path) -> Iterator[Path]:
    """A draft to fill, which becomes `folder` if no error is raised."""
    require_empty(folder)
    draft = _draft_of(folder.resolve())
    with writing(folder):
        draft.mkdir(parents=True)
        try:
            yield draft
            draft.replace(folder.resolve())
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def numbered(name: str) -> Iterator[str]:
    """`name`, `name-2`, `name-3` and so on."""
    return (name if number == 1 else f"{name}-{number}" for number in count(1))


def unused_name(stem: Path, taken: set[str]) -> Path:
    """The first of the `numbered` names that is not `taken` in any case. It is added."""
    names = map(stem.with_name, numbered(stem.name))
    free = next(name for name in names if str(name).casefold() not in taken)
    taken.add(str(free).casefold())
    return free


def _draft_of(path: Path) -> Path:
    return path.with_name(f".dronespot-{uuid4().hex}.part")

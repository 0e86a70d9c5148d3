"""Finding files in a folder."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path


def find_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """Files with these suffixes, in any case and at any depth, sorted. Hidden ones are skipped."""
    files = walk(folder, _raise) if folder.is_dir() else ()
    return sorted((f for f in files if f.suffix.lower() in suffixes and not is_hidden(f)), key=str)


def walk(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """Files at any depth, and hidden folders, which are not entered.

    Links to folders are followed, since datasets are often put together from them.
    """
    entered = set()
    for place, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        here = Path(place)
        entered.add(here.resolve())
        below = [here / name for name in sorted(folders)]
        folders[:] = [f.name for f in below if not is_hidden(f) and f.resolve() not in entered]
        yield from filter(is_hidden, below)
        yield from (here / name for name in names)


def is_hidden(path: Path) -> bool:
    return path.name.startswith(".")


def natural_order(path: Path) -> list[str | int]:
    """A sort key that puts frame 2 before frame 10."""
    pieces = re.split(r"([0-9]+)", str(path))
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def _raise(error: OSError) -> None:
    raise error

"""Finding files in a folder."""

import os
import re
from collections.abc import Collection
from pathlib import Path


def find_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """Files with these suffixes, in any case and at any depth, sorted. Hidden ones are skipped.

    Links to folders are followed, since datasets are often put together from them.
    """
    if not folder.is_dir():
        return []
    found, entered = [], set()
    for place, folders, names in os.walk(folder, onerror=_raise, followlinks=True):
        here = Path(place)
        entered.add(here.resolve())
        folders[:] = [
            name
            for name in sorted(folders)
            if not name.startswith(".") and (here / name).resolve() not in entered
        ]
        wanted = (name for name in names if name[name.rfind(".") :].lower() in suffixes)
        found += [here / name for name in wanted if not name.startswith(".")]
    return sorted(found, key=str)


def natural_order(path: Path) -> list[str | int]:
    """A sort key that puts frame 2 before frame 10."""
    pieces = re.split(r"([0-9]+)", str(path))
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def _raise(error: OSError) -> None:
    raise error

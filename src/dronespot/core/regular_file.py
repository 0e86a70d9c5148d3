"""Telling a file from a pipe or a device, which a reader would wait on for ever."""

import os
from pathlib import Path

from dronespot.core.errors import InputError


def refuse_special(path: str | os.PathLike[str]) -> None:
    """What is missing or a folder passes, since opening it fails at once with the cause."""
    if os.path.exists(path) and not (Path(path).is_file() or Path(path).is_dir()):  # noqa: PTH110
        raise InputError(f"{path}: a pipe or a device, not a file")

"""Reading label files so that every fault names its file and line."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dronespot.core.errors import InputError, cause


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise InputError(f"{path}: {cause(error)}") from error


@contextmanager
def at_line(path: Path, line: int) -> Iterator[None]:
    """Turn a ValueError into an error that says where the bad row is."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{path}, line {line}: {error}") from error


def numbers(fields: Iterable[str]) -> list[float]:
    values = [float(field) for field in fields]
    if not all(map(math.isfinite, values)):
        raise ValueError("a value is not a finite number")
    return values

"""Small parsers that label files share. Each raises ValueError with the cause."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from dronespot.datasets.dataset import Corners


def numbers(fields: Iterable[Any], count: int | None = None) -> list[float]:
    values = []
    for field in fields:
        try:
            values.append(float(field))
        except (TypeError, ValueError, OverflowError):
            hint = "; decimals need a point, not a comma" if "," in str(field) else ""
            raise ValueError(f"{str(field)[:20]!r} is not a number{hint}") from None
    if not all(map(math.isfinite, values)):
        raise ValueError("a value is not a finite number")
    if count is not None and len(values) != count:
        raise ValueError(f"expected {count} numbers, found {len(values)}")
    return values


def whole(field: Any, least: int = 0) -> int:
    [value] = numbers([field])
    if not value.is_integer() or value < least:
        raise ValueError(f"expected a whole number from {least}, found {field}")
    return int(value)


def from_size(fields: Iterable[Any]) -> Corners:
    """From left, top, width, height."""
    left, top, width, height = numbers(fields, 4)
    if width < 0 or height < 0:
        raise ValueError("a box has a negative size")
    return left, top, left + width, top + height


def around(fields: Sequence[Any]) -> Corners:
    """The box around x, y pairs: a polygon, or two opposite corners in any order."""
    values = numbers(fields)
    if len(values) < 4 or len(values) % 2:
        raise ValueError("expected at least two x, y pairs")
    return min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])

"""Small parsers that label files share. Each raises ValueError with the cause."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any

from dronespot.datasets.dataset import Corners, Size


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


def track_id(field: Any) -> int | None:
    """None for an empty field, and for the -1 by which tools mean no track."""
    return None if field in (None, "") or numbers([field]) == [-1] else whole(field)


def stated_size(width: Any, height: Any) -> Size | None:
    """None where a tool left the size out, or wrote 0."""
    across, down = (
        round(side) for side in numbers(str(s or 0).strip() or 0 for s in (width, height))
    )
    return (across, down) if min(across, down) > 0 else None


def rotated(box: Corners, degrees: Any, ellipse: bool = False) -> Corners:
    """The upright box around a box, or the ellipse in it, that is turned about its centre."""
    [angle] = numbers([degrees])
    if not angle:
        return box
    cos, sin = abs(math.cos(math.radians(angle))), abs(math.sin(math.radians(angle)))
    left, top, right, bottom = box
    x, y, a, b = (left + right) / 2, (top + bottom) / 2, (right - left) / 2, (bottom - top) / 2
    reach = math.hypot if ellipse else operator.add
    across, down = reach(a * cos, b * sin), reach(a * sin, b * cos)
    return x - across, y - down, x + across, y + down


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

"""A model's card: how to feed it, how to read it, and where it came from."""

from typing import Annotated

import msgspec

from dronespot.core.arrays import Boxes
from dronespot.core.boxes import centres, from_centres, longest_sides

FORMAT_VERSION = 1

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Count = Annotated[int, msgspec.Meta(gt=0)]
Names = Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]


class ScanRule(msgspec.Struct, frozen=True):
    """The frame is scanned at full size, then at each quarter of it while objects might not fit."""

    largest: Count
    """Longest side in pixels of the largest object that one pass finds."""


class CropRule(msgspec.Struct, frozen=True):
    """The `verify` graph sees a square around each box, resampled to `size` pixels.

    Its side is `context` times the box's longest, plus `margin` pixels.
    """

    size: Count
    context: float
    margin: float

    def windows(self, boxes: Boxes) -> Boxes:
        sides = self.context * longest_sides(boxes) + self.margin
        return from_centres(centres(boxes), sides[..., None])


class Credit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    by: str
    licence: str


class Card(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    name: str
    classes: Names
    threshold: Share
    """The default score from which a detection is reported."""
    scan: ScanRule
    verify: CropRule | None
    parameters: int
    gflops: float
    """Of one pass of the `scan` graph over 1920x1080."""
    training: str
    credits: tuple[Credit, ...]

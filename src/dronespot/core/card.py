"""A model's card: how to feed it, how to read it, and where it came from."""

from typing import Annotated

import msgspec

from dronespot.core.arrays import Boxes
from dronespot.core.boxes import centres, from_centres, longest_sides

FORMAT_VERSION = 4

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Count = Annotated[int, msgspec.Meta(gt=0)]
Names = Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]


class _Rule(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind"):
    side_multiple: Count
    """The `scan` graph takes sides that this divides. Pictures are padded with grey to fit."""
    floor: Share
    """A box that scores no more than this is dropped."""
    max_iou: Share
    max_coverage: Share
    """With `max_iou`, when a box counts as a repeat of a better one; see `boxes.suppress`."""
    luma: bool = False
    """Whether the graph takes one channel of brightness, not three of RGB. New in version 4."""


class FullSize(_Rule, frozen=True, kw_only=True, tag="full-size"):
    """The frame is scanned as it is, then at each quarter of it while objects might not fit."""

    largest: Annotated[int, msgspec.Meta(ge=16, le=1024)]
    """Longest side in pixels of the largest object that one pass finds."""


class Resized(_Rule, frozen=True, kw_only=True, tag="resized"):
    """The frame is scanned once, scaled so that its longer side is `side`."""

    side: Count


class CropRule(msgspec.Struct, frozen=True):
    """The `verify` graph sees a square around each box, resampled to `size` pixels.

    Its side is `context` times the box's longest, plus `margin` pixels.
    """

    size: Count
    context: float
    margin: float
    expert: Share = 0.0
    """Over 0 if there is an `expert` graph. New in version 3.

    It takes and gives the same as `verify`, but is too slow for more than the likeliest boxes.
    """

    def windows(self, boxes: Boxes) -> Boxes:
        sides = self.context * longest_sides(boxes) + self.margin
        return from_centres(centres(boxes), sides[..., None])


MOTION_CROPS = CropRule(size=32, context=2.0, margin=24.0)
"""What the `motion` graph sees: luma now and at two earlier times, as its three channels."""

Matrix = tuple[tuple[float, ...], ...]


class ScorerWeights(msgspec.Struct, frozen=True):
    """For `scoring.scorer`. In each matrix, a row is an input and the last row is the bias."""

    features: Names
    hidden: Matrix
    """(features + 1, units)"""
    output: Matrix
    """(features + units + 1, 2)"""


class Credit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    by: str
    licence: str


class Card(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    name: str
    architecture: str = ""
    """`two-stage`, a name that `dronespot models` lists, or `backbone+neck`. Old cards lack it."""
    classes: Names
    look_alikes: tuple[str, ...] = ()
    """Further columns of the `verify` graph's scores, reported on request. New in version 2."""
    threshold: Share
    """The default score from which a detection is reported."""
    scan: FullSize | Resized
    verify: CropRule | None
    motion: bool = False
    """Whether there is a `motion` graph. New in version 4, as is the scorer."""
    scorer: ScorerWeights | None = None
    parameters: int
    gflops: float
    """Of one pass of the `scan` graph: over 1920x1080, or over a square of a resized model."""
    training: str
    credits: tuple[Credit, ...]

    @property
    def labels(self) -> tuple[str, ...]:
        """Of the columns of the `verify` graph's scores."""
        return self.classes + self.look_alikes

"""What every reader yields."""

from dataclasses import dataclass

from dronespot.core.arrays import Boxes, Pixels


@dataclass(frozen=True)
class Example:
    """One picture and every object labelled in it."""

    origin: str
    """The file that it came from, which all frames of a video share."""
    pixels: Pixels
    boxes: Boxes
    names: tuple[str, ...]
    """The class of each box, in lower case."""

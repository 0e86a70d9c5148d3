"""Close-ups with their boxes drawn, and contact sheets of them."""

import io
import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Pixels
from dronespot.media.resample import Pyramid

_SIDE = 160
_COLUMNS = 8


def close_up(pixels: Pixels, subject: Boxes, outlined: Boxes, caption: str = "") -> Pixels:
    """A square around the box `subject`, with the boxes `outlined` drawn in."""
    side = 1.6 * boxes.longest_sides(subject) + 32
    window = boxes.from_centres(boxes.centres(subject), np.array(side))
    moved = (outlined - np.tile(window[:2], 2)) * _SIDE / side
    return with_boxes(Pyramid(pixels).square(window, _SIDE), moved, caption)


def with_boxes(pixels: Pixels, outlined: Boxes, caption: str = "") -> Pixels:
    image = Image.fromarray(pixels)
    pen = ImageDraw.Draw(image)
    for box in outlined:
        pen.rectangle(box.tolist(), outline="#ff3b30")
    pen.text((3, 2), caption[:40], fill="white", stroke_width=1, stroke_fill="black")
    return np.asarray(image)


def contact_sheet(tiles: Sequence[Pixels]) -> Pixels:
    """Tiles of one size in a grid."""
    height, width = tiles[0].shape[:2]
    columns = min(_COLUMNS, len(tiles))
    sheet = np.zeros((math.ceil(len(tiles) / columns) * height, columns * width, 3), np.uint8)
    for index, tile in enumerate(tiles):
        row, column = divmod(index, columns)
        sheet[row * height :, column * width :][:height, :width] = tile
    return sheet


def as_jpeg(pixels: Pixels) -> bytes:
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "JPEG", quality=92, subsampling=0)
    return encoded.getvalue()

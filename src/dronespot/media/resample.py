"""Shrinking a frame, and cutting squares from it. Both average, so no small dot is skipped."""

import math

import cv2
import numpy as np
from PIL import Image

from dronespot.core.arrays import Boxes, Pixels

OUTSIDE = 128
"""The grey that stands for whatever lies beyond a frame's edge."""

STEP = 4
"""Each level of a pyramid is this many times smaller than the one before."""


class Pyramid:
    """A picture at full size, a quarter, a sixteenth and so on. Levels are made on first use."""

    def __init__(self, pixels: Pixels) -> None:
        self.size = pixels.shape[1], pixels.shape[0]
        self._levels = [pixels]

    def level(self, index: int) -> Pixels:
        while len(self._levels) <= index:
            self._levels.append(shrink(self._levels[-1], STEP))
        return self._levels[index]

    def square(self, window: Boxes, size: int) -> Pixels:
        """A box of the picture, which may reach outside it, resampled to `size` pixels each way."""
        left, top, right, bottom = window.tolist()
        scale = min(max(right - left, bottom - top) / size, *self.size)
        index = max(0, math.floor(math.log(scale, STEP)))
        oversampling = max(1, round(scale / STEP**index))
        unit, side = STEP**index, size * oversampling
        across, down = (right - left) / side / unit, (bottom - top) / side / unit
        # OpenCV counts from pixel centres, and boxes from pixel corners.
        x, y = left / unit + (across - 1) / 2, top / unit + (down - 1) / 2
        square = cv2.warpAffine(
            self.level(index),
            np.array([[across, 0, x], [0, down, y]]),
            (side, side),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderValue=(OUTSIDE,) * 3,
        )
        return shrink(np.asarray(square, np.uint8), oversampling)


def shrink(pixels: Pixels, factor: int) -> Pixels:
    """The mean of each block of that side. Rows and columns that fill no block are dropped."""
    if factor == 1:
        return pixels
    if factor % 2 == 0 and factor > 2:  # OpenCV halves several times faster than it divides
        return shrink(shrink(pixels, 2), factor // 2)
    height, width = (max(1, length // factor) for length in pixels.shape[:2])
    whole = pixels[: height * factor, : width * factor]
    return np.asarray(cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def resize_to(pixels: Pixels, side: int) -> Pixels:
    """The picture scaled so that its longer side is `side`."""
    image = Image.fromarray(pixels)
    width, height = (max(1, round(length * side / max(image.size))) for length in image.size)
    return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2))


def pad_to(pixels: Pixels, width: int, height: int) -> Pixels:
    """The picture with grey added on the right and below; itself if it has that size already."""
    if pixels.shape[:2] == (height, width):
        return pixels
    padded = np.full((height, width, *pixels.shape[2:]), OUTSIDE, np.uint8)
    padded[: pixels.shape[0], : pixels.shape[1]] = pixels
    return padded


def round_up(length: int, multiple: int) -> int:
    return -(-length // multiple) * multiple

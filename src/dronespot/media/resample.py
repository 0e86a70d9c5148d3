"""Shrinking a frame, and cutting squares from it. Both average, so no small dot is skipped."""

import math

import numpy as np
from PIL import Image

from dronespot.core.arrays import Boxes, Pixels
from dronespot.core.boxes import centres

OUTSIDE = 128
"""The grey that stands for whatever lies beyond a frame's edge."""

STEP = 4
"""Each level of a pyramid is this many times smaller than the one before."""


class Pyramid:
    """A frame at full size, a quarter, a sixteenth and so on. Levels are made on first use."""

    def __init__(self, frame: Pixels) -> None:
        self.height, self.width = frame.shape[:2]
        self.size = self.width, self.height
        self._levels = [frame]

    def level(self, index: int) -> Pixels:
        while len(self._levels) <= index:
            self._levels.append(_shrink(self._levels[-1]))
        return self._levels[index]

    def grey(self, index: int) -> Pixels:
        """A level's green channel alone, from every other row and column: five times cheaper."""
        green = self._levels[0][..., 1]
        if index == 0:
            return green
        return np.asarray(Image.fromarray(green[::2, ::2]).reduce(STEP**index // 2))

    def square(self, window: Boxes, size: int) -> Pixels:
        """A square box of the frame, which may reach outside it, resampled to `size` pixels."""
        (x, y), side = centres(window), window[2] - window[0]
        index = max(0, math.floor(math.log(side / size, STEP)))
        pixels = self.level(index)
        x, y, half = (value / STEP**index for value in (x, y, side / 2))
        left, top = math.floor(x - half) - 1, math.floor(y - half) - 1
        patch = Image.fromarray(_window(pixels, left, top, math.ceil(2 * half) + 3))
        box = (x - half - left, y - half - top, x + half - left, y + half - top)
        return np.asarray(patch.resize((size, size), Image.Resampling.BILINEAR, box))


def resize_to(pixels: Pixels, side: int) -> Pixels:
    """The picture scaled so that its longer side is `side`."""
    image = Image.fromarray(pixels)
    width, height = (max(1, round(length * side / max(image.size))) for length in image.size)
    return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2))


def pad_to(pixels: Pixels, width: int, height: int) -> Pixels:
    """The picture with grey added on the right and below; itself if it has that size already."""
    if pixels.shape[:2] == (height, width):
        return pixels
    padded = np.full((height, width, 3), OUTSIDE, np.uint8)
    padded[: pixels.shape[0], : pixels.shape[1]] = pixels
    return padded


def round_up(length: int, multiple: int) -> int:
    return -(-length // multiple) * multiple


def _shrink(pixels: Pixels) -> Pixels:
    """The mean of each STEP x STEP block. Up to three last rows and columns are dropped."""
    height, width = pixels.shape[0] // STEP, pixels.shape[1] // STEP
    rows = pixels[: height * STEP, : width * STEP].reshape(height, STEP, width * STEP * 3)
    columns = rows.sum(axis=1, dtype=np.uint16).reshape(-1, STEP * 3)
    # Summing whole strided channels is several times faster in NumPy than a sum over a short axis.
    blocks = np.stack([sum(columns[:, k] for k in range(c, STEP * 3, 3)) for c in range(3)], -1)
    means: Pixels = ((blocks + STEP**2 // 2) // STEP**2).astype(np.uint8)
    return means.reshape(height, width, 3)


def _window(pixels: Pixels, left: int, top: int, side: int) -> Pixels:
    window = np.full((side, side, 3), OUTSIDE, np.uint8)
    inside = pixels[max(top, 0) : max(top + side, 0), max(left, 0) : max(left + side, 0)]
    window[max(-top, 0) :, max(-left, 0) :][: inside.shape[0], : inside.shape[1]] = inside
    return window

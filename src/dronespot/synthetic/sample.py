"""The synthetic sample clip: two drawn drones over drawn hills, seen by a panning camera.

`python -m dronespot.synthetic.sample FILE.mp4` writes it.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from dronespot.core.arrays import Boxes, Floats, Pixels
from dronespot.synthetic.drones import build_drone
from dronespot.synthetic.footage import RATE, record
from dronespot.synthetic.solids import render
from dronespot.synthetic.sprites import paste

_PAN = 30  # px a second


def draw_landscape(rng: np.random.Generator, width: int, height: int) -> Pixels:
    """A cloudy sky over three ranges of hills."""
    down = np.linspace(0, 1, height)[:, None]
    sky = (96, 146, 214) + down[..., None] * np.array([112, 78, 24])
    cloud = ((_fractal(rng, width, height, 260) - 0.52) * 4).clip(0, 0.9)[..., None]
    picture = sky + cloud * (244 - sky)
    for top, colour in ((0.72, (134, 156, 172)), (0.8, (92, 124, 104)), (0.89, (58, 92, 54))):
        hill = down > top + 0.22 * (_fractal(rng, width, 1, 320) - 0.5)
        grain = 0.7 + 0.6 * _fractal(rng, width, height, 24)
        picture[hill] = grain[hill][:, None] * colour
    return np.asarray(picture.clip(0, 255), np.uint8)


def sample_frames(
    seconds: float = 5, width: int = 1280, height: int = 720
) -> Iterator[tuple[Pixels, Boxes]]:
    """Each frame with its true boxes. One drone crosses the sky; after a second another nears."""
    rng = np.random.default_rng(7)
    landscape = draw_landscape(rng, width + round(_PAN * seconds), height)
    crossing, nearing = build_drone(rng), build_drone(rng)
    for index in range(round(seconds * RATE)):
        t = index / RATE
        frame = landscape[:, round(_PAN * t) :][:, :width].copy()
        flights = [(crossing, 0.12 + 0.13 * t, 0.3 + 0.04 * np.sin(1.5 * t), 44.0)]
        if t >= 1:
            flights.append((nearing, 0.85 - 0.05 * t, 0.58 - 0.03 * t, 16 + 4 * t))
        found = []
        for solids, x, y, size in flights:
            sprite = render(solids, 20 + 12 * t, 18, 6 * np.sin(2 * t), round(size), ambient=0.6)
            found.append(paste(frame, sprite, np.array([x * width, y * height]), 0.45, haze=0.1))
        yield frame, np.reshape([box for box in found if box is not None], (-1, 4))


def _fractal(rng: np.random.Generator, width: int, height: int, grain: int) -> Floats:
    """Smooth noise around 0.5, with detail from `grain` pixels down."""
    total = np.zeros((height, width))
    for octave in range(5):
        cell = max(1, grain >> octave)
        coarse = rng.random((2 * height // cell + 1, width // cell + 2), np.float32)
        smooth = Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC)
        total += (np.asarray(smooth) - 0.5) / 2 ** (octave + 1)
    return total + 0.5


if __name__ == "__main__":
    record(Path(sys.argv[1]), sample_frames())

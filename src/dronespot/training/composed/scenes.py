"""A training scene: a view of a real picture, with objects pasted on it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Floats, Ints, Pixels
from dronespot.media.resample import OUTSIDE
from dronespot.synthetic.sprites import Sprite, paste
from dronespot.training.composed.corpus import Picture


@dataclass
class Scene:
    pixels: Pixels
    boxes: Boxes
    """Not clipped: some lie partly or wholly outside the view."""
    labels: Ints

    def is_free(self, at: Floats, size: float) -> bool:
        square = boxes.from_centres(at, np.full(2, size))
        return not boxes.intersections(square[None], self.boxes).any()


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def view(
    rng: np.random.Generator, picture: Picture, point: Floats, at: Floats, scale: float, side: int
) -> Scene:
    """A square view, randomly mirrored and tilted, that shows the picture's `point` at `at`."""
    angle = rng.normal(0, 0.1) if rng.random() < 0.4 else 0.0
    cos, sin = math.cos(angle), math.sin(angle)
    linear = scale * np.array([[cos, -sin], [sin, cos]]) * (1 if rng.random() < 0.5 else -1, 1)
    shift = at - linear @ point

    level = min(max(0, round(-math.log2(scale) - 0.2)), len(picture.halvings) - 1)
    coarse = linear * 2**level
    # OpenCV counts from pixel centres, boxes from pixel corners.
    matrix = np.column_stack([coarse, shift + coarse.sum(axis=1) / 2 - 0.5])
    pixels = cv2.warpAffine(
        picture.halvings[level], matrix, (side, side), borderValue=(OUTSIDE,) * 3
    )
    # A drone fills its box more like an ellipse than a rectangle, so turn the ellipse.
    sizes = np.sqrt(boxes.sizes(picture.boxes) ** 2 @ (linear**2).T)
    moved = boxes.from_centres(boxes.centres(picture.boxes) @ linear.T + shift, sizes)
    return Scene(pixels.astype(np.uint8, copy=False), moved, picture.labels)


def random_point(rng: np.random.Generator, picture: Picture, reach: float) -> Floats:
    """A point that keeps `reach` pixels from the picture's edges, if the picture allows."""
    margin = np.minimum(reach, picture.size / 2)
    return rng.uniform(margin, picture.size - margin)


def add_sprite(
    rng: np.random.Generator, scene: Scene, sprite: Sprite, label: int, size: float, at: Floats
) -> None:
    """Paste the sprite, lit and softened at random, unless it would be all but invisible."""
    if size > 24 and rng.random() < 0.3:
        sprite = sprite.resized(size * rng.uniform(0.7, 0.9))
    sprite = sprite.resized(size)
    if rng.random() < 0.5:
        sprite = sprite.mirrored()
    daylight = min(1.0, 0.45 + float(scene.pixels[::8, ::8].mean()) / 170)
    salience = 0.9 + 10 / size  # a speck in foliage could be anything, and would teach false alarms
    for light in (rng.uniform(0.7, 1.15), rng.uniform(0.2, 0.5)):  # sunlit, or else in shadow
        tinted = light * daylight * rng.uniform(0.95, 1.05, 3)
        box = paste(scene.pixels, sprite, at, tinted, 0.45 * rng.random() ** 2, salience)
        if box is not None:
            scene.boxes = np.vstack([scene.boxes, box])
            scene.labels = np.append(scene.labels, label)
            return

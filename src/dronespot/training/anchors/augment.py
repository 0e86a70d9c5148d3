"""The papers' augmentation."""

from collections.abc import Sequence

import cv2
import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Pixels
from dronespot.media.resample import OUTSIDE
from dronespot.training.anchors.cache import Cached
from dronespot.training.composed.scenes import Scene
from dronespot.training.recipe import Augmentation

_MIN_SIDE, _MIN_SHOWN = 2, 0.1  # a box cut down to less is dropped
_NOISE_SHARE = 0.02  # of the pixels


def augmented(
    rng: np.random.Generator,
    first: Cached,
    pool: Sequence[Cached],
    side: int,
    chances: Augmentation,
) -> Scene:
    def another() -> Cached:
        return pool[int(rng.integers(len(pool)))]

    def placed(picture: Cached) -> Scene:
        tiled = rng.random() < chances.mosaic
        pictures = [picture, another(), another(), another()] if tiled else [picture]
        return place(rng, pictures, side, chances.scale, chances.shift)

    scene = placed(first)
    if rng.random() < chances.mixup:
        scene = mixup(rng, scene, placed(another()))
    if rng.random() < chances.copy_paste:
        scene = copy_paste(rng, scene, placed(another()))
    if rng.random() < chances.flip:
        scene = flip(scene)
    scene.pixels = shift_hsv(rng, scene.pixels, chances.hsv)
    if rng.random() < chances.binarise:
        scene.pixels = binarise(scene.pixels)
    if rng.random() < chances.noise_points:
        scene.pixels = noise_points(rng, scene.pixels)
    return scene


def place(
    rng: np.random.Generator, pictures: Sequence[Cached], side: int, scale: float, shift: float
) -> Scene:
    """One picture in the middle, or a mosaic of four that meet at a point; scaled and shifted."""
    zoom = rng.uniform(1 - scale, 1 + scale)
    point = side * (0.5 + rng.uniform(-shift, shift, 2))
    anchors = np.array([[0.5, 0.5]])  # where in each picture that point lies
    if len(pictures) > 1:
        point += zoom * side * rng.uniform(-0.5, 0.5, 2)
        anchors = rng.permutation(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]))

    canvas = np.full((side, side, 3), OUTSIDE, np.uint8)
    moved = []
    for picture, anchor in zip(pictures, anchors, strict=True):
        pixels = picture.pixels()
        old = np.array(pixels.shape[1::-1])
        new = np.maximum(1, old * zoom).round().astype(int)
        method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        left, top = (point.round() - anchor * new).astype(int)
        tile = cv2.resize(pixels, new.tolist(), interpolation=method)[
            max(-top, 0) :, max(-left, 0) :
        ]
        room = canvas[max(top, 0) :, max(left, 0) :][: tile.shape[0], : tile.shape[1]]
        room[:] = tile[: room.shape[0], : room.shape[1]]
        moved.append(picture.boxes * np.tile(new / old, 2) + (left, top) * 2)

    whole = np.concatenate(moved)
    cut = boxes.clip(whole, side, side)
    kept = (boxes.sizes(cut).min(axis=1) > _MIN_SIDE) & (
        boxes.areas(cut) > _MIN_SHOWN * boxes.areas(whole)
    )
    return Scene(canvas, cut[kept], np.concatenate([picture.labels for picture in pictures])[kept])


def mixup(rng: np.random.Generator, a: Scene, b: Scene) -> Scene:
    """A blend of about half each, with the labels of both."""
    share = rng.beta(32, 32)
    pixels = np.asarray(cv2.addWeighted(a.pixels, share, b.pixels, 1 - share, 0), np.uint8)
    return Scene(pixels, np.concatenate([a.boxes, b.boxes]), np.concatenate([a.labels, b.labels]))


def copy_paste(rng: np.random.Generator, scene: Scene, donor: Scene) -> Scene:
    """The pixels of the donor's boxes, each at a random place where it hides no other object."""
    pixels, corners, labels = scene.pixels.copy(), scene.boxes, scene.labels
    for (x1, y1, x2, y2), label in zip(donor.boxes.round().astype(int), donor.labels, strict=True):
        left, top = rng.integers(0, len(pixels) - np.array([x2 - x1, y2 - y1]), endpoint=True)
        box = np.array([[left, top, left + x2 - x1, top + y2 - y1]], float)
        if not boxes.intersections(box, corners).any():
            pixels[top : top + y2 - y1, left : left + x2 - x1] = donor.pixels[y1:y2, x1:x2]
            corners, labels = np.concatenate([corners, box]), np.append(labels, label)
    return Scene(pixels, corners, labels)


def flip(scene: Scene) -> Scene:
    width = scene.pixels.shape[1]
    corners = scene.boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (width, 0, width, 0)
    return Scene(np.ascontiguousarray(scene.pixels[:, ::-1]), corners, scene.labels)


def shift_hsv(rng: np.random.Generator, pixels: Pixels, ranges: Sequence[float]) -> Pixels:
    """Turns the hue by up to a share of the circle, and scales saturation and value."""
    hue, saturation, value = rng.uniform(-1, 1, 3) * ranges
    levels = np.arange(256)
    table = [(levels + round(180 * hue)) % 180, levels * (1 + saturation), levels * (1 + value)]
    lookup = np.stack(table, axis=-1).clip(0, 255).astype(np.uint8)[:, None]
    hsv = cv2.LUT(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), lookup)
    return np.asarray(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB), np.uint8)


def binarise(pixels: Pixels) -> Pixels:
    """Black and white, by Otsu's threshold."""
    _, binary = cv2.threshold(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 0, 255, cv2.THRESH_OTSU)
    return np.asarray(cv2.cvtColor(binary, cv2.COLOR_GRAY2RGB), np.uint8)


def noise_points(rng: np.random.Generator, pixels: Pixels) -> Pixels:
    noisy, count = pixels.copy(), round(_NOISE_SHARE * pixels.shape[0] * pixels.shape[1])
    rows, columns = rng.integers(0, pixels.shape[:2], (count, 2)).T
    noisy[rows, columns] = rng.choice([0, 255], (count, 1))
    return noisy

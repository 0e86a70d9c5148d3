"""The training pictures, held in memory, and the cut-outs and drawings to paste on them."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Floats, Ints, Pixels
from dronespot.core.errors import InputError
from dronespot.datasets.clips import read_clips
from dronespot.datasets.example import Example
from dronespot.datasets.yolo import read_yolo
from dronespot.synthetic.cutouts import cut_out
from dronespot.synthetic.drones import draw_drone
from dronespot.synthetic.fixtures import draw_fixture
from dronespot.synthetic.sprites import Sprite
from dronespot.training.recipe import Recipe, Source
from dronespot.training.urn import Urn

OTHER = -1
"""The label of an object that belongs to none of the recipe's classes."""

_LOOSE_SHRINK = 0.6  # for a loose box whose object cannot be told from its ground
_LARGEST_SPRITE = 192


@dataclass(frozen=True)
class Picture:
    halvings: list[Pixels]
    """The pixels at full size, a half, a quarter and so on."""
    boxes: Boxes
    labels: Ints
    source: Source

    @property
    def size(self) -> Floats:
        return np.array(self.halvings[0].shape[1::-1], float)


@dataclass(frozen=True)
class Spot:
    """A place in a picture: a labelled object, or a false alarm."""

    picture: Picture
    box: Boxes
    label: int


@dataclass(frozen=True)
class Corpus:
    objects: Urn[Spot]
    scenery: Urn[Picture]
    sprites: Urn[tuple[Sprite, int]]


def load_corpus(recipe: Recipe, data: Path) -> tuple[Corpus, Corpus]:
    """What to train on, and what is held out. A video's frames all fall on one side."""
    pictures: tuple[list[Picture], list[Picture]] = [], []
    cutouts: list[tuple[Sprite, int]] = []
    for source in recipe.sources:
        count = sum(map(len, pictures))
        for example in _read(source, data):
            name = Path(example.origin).name.encode(errors="replace")
            held_out = zlib.crc32(name) / 2**32 < recipe.held_out
            picture, lifted = _prepare(example, source, recipe.classes)
            pictures[held_out].append(picture)
            cutouts += [] if held_out else lifted
        if count == sum(map(len, pictures)):
            raise InputError(
                f"{data / source.path}: no `train` split in the {source.layout} layout"
            )

    for index, name in enumerate(recipe.classes):
        if not any(index in picture.labels for picture in pictures[0]):
            raise InputError(f"{data}: no training picture has a label called {name!r}")
    sprites = _sprites(recipe, cutouts)
    # A set too small to spare a labelled picture is judged on what it is trained on.
    spared = any(len(picture.boxes) for picture in pictures[1])
    return _corpus(pictures[0], sprites), _corpus(pictures[spared], sprites)


def _read(source: Source, data: Path) -> Iterator[Example]:
    if source.layout == "clips":
        return read_clips(data / source.path, "train", source.frame_step)
    return read_yolo(data / source.path, "train")


def _prepare(
    example: Example, source: Source, classes: Sequence[str]
) -> tuple[Picture, list[tuple[Sprite, int]]]:
    kept, labels, cutouts = [], [], []
    for box, name in zip(example.boxes, example.names, strict=True):
        if boxes.sizes(box).min() < 1:
            continue
        labels.append(classes.index(name) if name in classes else OTHER)
        if lifted := cut_out(example.pixels, box):
            sprite, tight = lifted
            # People draw a box about a pixel outside the object.
            kept.append(tight + np.array([-1, -1, 1, 1]) if source.loose_boxes else box)
            sprite = replace(sprite, box=sprite.box + kept[-1] - tight)
            cutouts.append((sprite.resized(min(sprite.size, _LARGEST_SPRITE)), labels[-1]))
        else:
            shrink = _LOOSE_SHRINK if source.loose_boxes else 1
            kept.append(boxes.from_centres(boxes.centres(box), boxes.sizes(box) * shrink))

    halvings = [example.pixels]
    while min(halvings[-1].shape[:2]) >= 64:
        half = cv2.resize(halvings[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        halvings.append(half.astype(np.uint8, copy=False))
    return Picture(halvings, np.reshape(kept, (-1, 4)), np.array(labels, int), source), cutouts


def _sprites(recipe: Recipe, cutouts: list[tuple[Sprite, int]]) -> Urn[tuple[Sprite, int]]:
    """Look-alikes are pasted too, so that the marks of pasting say nothing about the class."""
    rng = np.random.default_rng(recipe.seed)
    drone = recipe.classes.index("drone") if "drone" in recipe.classes else OTHER
    groups = [
        (0.33, [(draw_drone(rng), drone) for _ in range(recipe.drawn_drones)]),
        (0.30, [pair for pair in cutouts if pair[1] != OTHER]),
        (0.25, [pair for pair in cutouts if pair[1] == OTHER]),
        (0.12, [(draw_fixture(rng), OTHER) for _ in range(recipe.drawn_drones // 4)]),
    ]
    # A larger cut-out shows more, and can be pasted at more sizes.
    return Urn.of_groups(groups, weight=lambda pair: min(pair[0].size, 64))


def _corpus(pictures: list[Picture], sprites: Urn[tuple[Sprite, int]]) -> Corpus:
    objects, scenery = [], []
    for source in dict.fromkeys(picture.source for picture in pictures):
        own = [picture for picture in pictures if picture.source == source]
        spots = [Spot(p, *pair) for p in own for pair in zip(p.boxes, p.labels, strict=True)]
        objects.append((source.objects, spots))
        scenery.append((source.scenery, own))
    by_area = Urn.of_groups(scenery, weight=lambda picture: float(picture.size.prod()) ** 0.75)
    return Corpus(Urn.of_groups(objects), by_area, sprites)

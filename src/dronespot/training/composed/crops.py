"""Random crops for a network that scans full-size frames: real objects, mistakes and scenery."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from dronespot.core import boxes
from dronespot.core.card import FullSize
from dronespot.networks.anchor_detector import AnchorDetector
from dronespot.networks.scanner import Scanner
from dronespot.synthetic.sprites import Sprite
from dronespot.training.composed.camera import rephotograph
from dronespot.training.composed.corpus import Corpus, Spot
from dronespot.training.composed.mining import false_alarms
from dronespot.training.composed.scenes import (
    Scene,
    add_one_or_two,
    add_sprite,
    log_uniform,
    random_point,
    view,
)
from dronespot.training.composed.urn import Urn

SIDE = 192
LARGEST = 1.25 * SIDE
"""Of a larger object a crop shows only parts, which must not be boxed."""

Crops = Callable[[np.random.Generator], Scene]


def scan_rule(network: Scanner | AnchorDetector) -> FullSize:
    """How to run a network that was trained on these crops."""
    return FullSize(
        largest=SIDE,
        side_multiple=network.side_multiple,
        floor=0.08,
        max_iou=0.45,
        max_coverage=0.8,
        luma=isinstance(network, Scanner) and network.luma,
    )


def plain_crops(corpus: Corpus) -> Crops:
    return partial(_scene, corpus, Urn([], []))


def mined_crops(
    corpus: Corpus, network: Scanner | AnchorDetector, pictures: int, rng: np.random.Generator
) -> Crops:
    """With many of the places at which the network now raises a false alarm."""
    found = list(false_alarms(network, corpus.scenery.draw_distinct(rng, pictures), rng))
    alarms = Urn([(spot, scale) for spot, _, scale in found], [score**2 for _, score, _ in found])
    return partial(_scene, corpus, alarms)


def _scene(corpus: Corpus, alarms: Urn[tuple[Spot, float]], rng: np.random.Generator) -> Scene:
    kind = rng.random()
    if kind < 0.45 and corpus.objects:
        scene, pasted = _around_object(rng, corpus.objects.draw(rng)), int(rng.random() < 0.3)
    elif kind < 0.8 and alarms:
        spot, scale = alarms.draw(rng)
        scene, pasted = (
            _around(rng, spot, scale * log_uniform(rng, 0.8, 1.25)),
            int(rng.integers(0, 2)),
        )
    else:
        picture = corpus.scenery.draw(rng)
        scale = picture.source.zoom * log_uniform(rng, 0.5, 1.5)
        point = random_point(rng, picture, SIDE / 2 / scale)
        scene = view(rng, picture, point, np.full(2, SIDE / 2), scale, SIDE)
        pasted = int(rng.integers(1, 4))
        if rng.random() < 0.15:
            _add_formation(rng, scene, *corpus.sprites.draw(rng))

    for _ in range(pasted):
        sprite, label = corpus.sprites.draw(rng)
        size = log_uniform(rng, 8, 64) if rng.random() < 0.85 else rng.uniform(64, 170)
        size = min(size, sprite.size * rng.uniform(0.7, 1.0))
        at = rng.uniform(size / 4, SIDE - size / 4, 2)
        if scene.is_free(at, size):
            add_one_or_two(rng, scene, sprite, label, size, at)
    return replace(scene, pixels=rephotograph(rng, scene.pixels))


def _add_formation(rng: np.random.Generator, scene: Scene, sprite: Sprite, label: int) -> None:
    """Without these a network learns that whatever repeats is a row of windows."""
    size = min(log_uniform(rng, 12, 44), sprite.size)
    spacing, disorder = rng.uniform(max(1.5 * size, 45), 100), rng.choice([0, 0.15])
    columns, rows = (np.arange(rng.uniform(0, spacing), SIDE, spacing) for _ in range(2))
    for place in product(columns, rows):
        at = rng.normal(place, disorder * spacing)
        if scene.is_free(at, size):
            add_sprite(rng, scene, sprite, label, size, at)


def _around_object(rng: np.random.Generator, spot: Spot) -> Scene:
    longest = float(boxes.longest_sides(spot.box))
    size = max(longest * log_uniform(rng, 0.55, 1.4), min(longest, 5))
    if size > 0.9 * SIDE:  # as it would appear in a shrunken pass, or from further away
        size = rng.uniform(40, 0.95 * SIDE) if rng.random() < 0.75 else log_uniform(rng, 16, 60)
    return _around(rng, spot, size / longest)


def _around(rng: np.random.Generator, spot: Spot, scale: float) -> Scene:
    inside = 0.45 if rng.random() < 0.85 else 0.05  # or cut by the frame's edge
    margin = np.minimum(inside * scale * boxes.sizes(spot.box), SIDE / 2)
    point, at = boxes.centres(spot.box), rng.uniform(margin, SIDE - margin)
    return view(rng, spot.picture, point, at, scale, SIDE)

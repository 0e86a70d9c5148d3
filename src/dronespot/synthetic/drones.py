"""Multirotors built from random parts. One unit is the distance from the hub to a motor."""

from collections.abc import Iterator

import numpy as np

from dronespot.core.arrays import Floats
from dronespot.synthetic.solids import Solid, render, rod
from dronespot.synthetic.sprites import Sprite

_UP = np.array([0.0, 0.0, 1.0])


def draw_drone(rng: np.random.Generator, size: int = 128) -> Sprite:
    """A random multirotor: most often from the side, as from the ground, or else from above."""
    elevation = rng.normal(10, 13) if rng.random() < 0.62 else rng.triangular(-90, -80, 88)
    return draw_drone_from(rng, elevation, size)


def draw_drone_from(rng: np.random.Generator, elevation: float, size: int = 128) -> Sprite:
    """`elevation` is in degrees: -90 looks straight down on it."""
    yaw, roll, ambient = rng.uniform(0, 360), rng.normal(0, 9), rng.uniform(0.4, 0.9)
    return render(build_drone(rng), yaw, elevation, roll, size, ambient)


def build_drone(rng: np.random.Generator) -> list[Solid]:
    paint = random_paint(rng)
    trim = paint if rng.random() < 0.6 else random_paint(rng)
    girth, flat = rng.uniform(0.15, 0.36), rng.uniform(0.5, 1.0)
    belly = -girth * flat
    if rng.random() < 0.25:  # a folding one is long and low, and has no legs
        return [_body(rng, paint, 0.7 * girth, flat, 0.7), *_arms(rng, paint, trim, 0.5)]
    return [
        _body(rng, paint, girth, flat, rng.uniform(0.3, 0.65)),
        *_arms(rng, paint, trim, 1.0),
        *_legs(rng, trim, belly),
        *_camera(rng, belly),
    ]


def random_paint(rng: np.random.Generator) -> Floats:
    """Black, grey or white, as most drones and street furniture are; now and then a colour."""
    if rng.random() < 0.1:
        return rng.uniform(10, 240, 3)
    grey = float(rng.choice([25, 60, 120, 240], p=[0.3, 0.2, 0.15, 0.35])) + rng.uniform(-15, 15)
    return rng.normal(grey, 3, 3).clip(0, 255)


def _body(
    rng: np.random.Generator, paint: Floats, girth: float, flat: float, length: float
) -> Solid:
    radii = girth * np.array([rng.uniform(0.3, 0.9), 1, 1, rng.uniform(0.3, 0.9)])
    sides = int(rng.choice([4, 6, 8]))
    return Solid(rod((-length, 0, 0), (length, 0, 0), radii.tolist(), sides, flat), paint)


def _arms(rng: np.random.Generator, paint: Floats, trim: Floats, bulk: float) -> Iterator[Solid]:
    count = int(rng.choice([4, 6, 8], p=[0.85, 0.12, 0.03]))
    root, tip = bulk * rng.uniform(0.06, 0.15), rng.uniform(0.03, 0.065)
    rise, stagger = bulk * rng.uniform(-0.03, 0.2), rng.choice([0, rng.uniform(0, 0.15)])
    motor, span = rng.uniform(0.06, 0.11), rng.uniform(0.7, 1.0) * np.sin(np.pi / count) * 0.9
    foot = rng.uniform(0.1, 0.3) if rng.random() < 0.45 else 0.02
    blur = rng.uniform(0.03, 0.3) if rng.random() < 0.6 else None
    guarded, lit = rng.random() < 0.22, rng.random() < 0.15
    duct, flare = rng.uniform(0.04, 0.3), rng.uniform(1.15, 1.3)
    marking = rng.uniform(10, 240, 3) if rng.random() < 0.15 else paint  # of the front arms
    for angle in (np.arange(count) + 0.5) * 2 * np.pi / count:
        front = np.cos(angle) > 0
        hub = np.array([np.cos(angle), np.sin(angle), rise - (0 if front else stagger)])
        top = hub + 0.15 * bulk * _UP
        yield Solid(
            rod((0, 0, 0), hub, [root, (root + tip) / 2, tip], 4), marking if front else paint
        )
        yield Solid(rod(hub - 0.04 * _UP, top, [motor, motor * 0.8]), trim)
        yield Solid(rod(hub, hub - foot * _UP, [tip, 0.02], 4), paint)
        if blur is None:
            turn = rng.uniform(0, np.pi)
            blade = span * np.array([np.cos(turn), np.sin(turn), 0])
            radii = [0.02, 0.07, 0.03, 0.07, 0.02]
            yield Solid(rod(top - blade, top + blade, radii, 4, 0.3), trim, rng.uniform(0.5, 1))
        else:  # a faint disc is not what a person would draw a box around
            yield Solid(rod(top, top + 0.01 * _UP, [span, span], 14)[:1], trim, blur, blur > 0.15)
        if guarded:
            yield Solid(rod(top - duct * _UP, top, [span * 1.05, span * flare], 12)[2:], trim)
        if lit:
            glow = np.array([255, 50, 40] if front else [60, 255, 90], float)
            yield Solid(rod(hub * 0.8 - 0.1 * _UP, hub * 0.8, [0.06, 0.06], 4), glow)


def _legs(rng: np.random.Generator, paint: Floats, belly: float) -> Iterator[Solid]:
    if rng.random() < 0.5:
        return
    drop, spread = belly - rng.uniform(0.25, 0.65), rng.uniform(0.3, 0.55)
    radii, skid = [rng.uniform(0.018, 0.04)] * 2, rng.uniform(0.25, 0.5)
    for side in (-1, 1):
        for x in (-0.25, 0.25):
            yield Solid(rod((x * 0.8, side * 0.2, 0), (x, side * spread, drop), radii, 4), paint)
        yield Solid(rod((-skid, side * spread, drop), (skid, side * spread, drop), radii, 4), paint)


def _camera(rng: np.random.Generator, belly: float) -> Iterator[Solid]:
    if rng.random() < 0.3:
        return
    x, radius = rng.uniform(0, 0.35), rng.uniform(0.07, 0.16)
    z, paint = belly - radius * rng.uniform(0.5, 1.8), random_paint(rng) * 0.6
    yield Solid(rod((x, 0, 0), (x, 0, z), [0.04, 0.04], 4), paint)
    yield Solid(rod((x - radius, 0, z), (x + radius, 0, z), [radius, radius]), paint)

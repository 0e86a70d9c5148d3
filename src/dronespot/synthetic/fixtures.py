"""Things on poles and wires that detectors take for drones: lamps, cameras, aerials, insulators."""

from collections.abc import Iterator

import numpy as np

from dronespot.core.arrays import Floats
from dronespot.synthetic.drones import random_paint
from dronespot.synthetic.solids import Solid, render, rod
from dronespot.synthetic.sprites import Sprite


def draw_fixture(rng: np.random.Generator, size: int = 64) -> Sprite:
    """A random fixture. Its box holds the head; the pole or wire runs on well beyond."""
    build = (_lamps, _aerial, _insulator)[rng.choice(3, p=[0.55, 0.25, 0.2])]
    solids = list(build(rng, random_paint(rng)))
    yaw = rng.uniform(-60, 60) + rng.choice([0, 180])
    return render(solids, yaw, rng.uniform(-5, 35), rng.normal(0, 3), size, rng.uniform(0.4, 0.9))


def _pole(rng: np.random.Generator, paint: Floats) -> Solid:
    radius = rng.uniform(0.03, 0.1)
    return Solid(rod((0, 0, 0), (0, 0, -6), [radius, radius * 1.5]), paint, boxed=False)


def _lamps(rng: np.random.Generator, paint: Floats) -> Iterator[Solid]:
    yield _pole(rng, paint)
    count, reach, rise = rng.integers(1, 5), rng.uniform(0.3, 0.8), rng.uniform(-0.1, 0.4)
    radii = (rng.uniform(0.08, 0.25) * rng.uniform(0.4, 1, 4)).tolist()
    shade = paint if rng.random() < 0.5 else random_paint(rng)
    hanging, length, flat = rng.random() < 0.4, rng.uniform(0.3, 0.6), rng.uniform(0.3, 1)
    for angle in np.arange(count) * 2 * np.pi / count:
        outward = np.array([np.cos(angle), np.sin(angle), 0])
        end = reach * outward + (0, 0, rise)
        yield Solid(rod((0, 0, -0.1), end, [0.04, 0.03], 4), paint)
        tip = end + length * (np.array([0, 0, np.sign(rise - 0.15)]) if hanging else outward)
        yield Solid(rod(end, tip, radii, 8, 1 if hanging else flat), shade)


def _aerial(rng: np.random.Generator, paint: Floats) -> Iterator[Solid]:
    yield _pole(rng, paint)
    yield Solid(rod((-1, 0, 0), (1, 0, 0), [rng.uniform(0.02, 0.06)] * 2, 4), paint)
    upright, radius = rng.random() < 0.6, rng.uniform(0.02, 0.12)
    for x in np.linspace(-1, 1, rng.integers(2, 7)):
        half = rng.uniform(0.15, 0.5) * np.array([0, 0, 1] if upright else [0, 1, 0])
        middle = np.array([x, 0, 0])
        yield Solid(rod(middle - half * rng.random(), middle + half, [radius] * 2), paint)


def _insulator(rng: np.random.Generator, paint: Floats) -> Iterator[Solid]:
    along = np.array([1, 0, rng.normal(0, 0.3)])
    wire = [rng.uniform(0.015, 0.04)] * 2
    yield Solid(rod(-5 * along, 5 * along, wire, 4), paint * 0.4, boxed=False)
    ribs = [rng.uniform(0.04, 0.1), rng.uniform(0.12, 0.35)] * int(rng.integers(1, 6)) + [0.05]
    yield Solid(rod(-along, along, ribs, 8), paint)

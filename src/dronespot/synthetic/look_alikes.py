"""Birds, airplanes and helicopters, built from random parts. Each flies along x."""

from collections.abc import Callable, Iterator

import numpy as np

from dronespot.core.arrays import Floats
from dronespot.synthetic.drones import random_paint
from dronespot.synthetic.solids import Solid, render, rod
from dronespot.synthetic.sprites import Sprite


def draw_look_alike(rng: np.random.Generator, kind: str, size: int = 96) -> Sprite:
    """One of `KINDS`, from any side and mostly from below."""
    solids = list(KINDS[kind](rng, random_paint(rng)))
    elevation = rng.normal(20, 20) if rng.random() < 0.8 else rng.uniform(-80, 85)
    yaw, roll, ambient = rng.uniform(0, 360), rng.normal(0, 12), rng.uniform(0.4, 0.9)
    return render(solids, yaw, elevation, roll, size, ambient)


def _bird(rng: np.random.Generator, paint: Floats) -> Iterator[Solid]:
    length, girth, chord = rng.uniform(0.35, 0.6), rng.uniform(0.09, 0.15), rng.uniform(0.1, 0.22)
    radii = girth * np.array([rng.uniform(0.3, 0.9), 0.4, 1, 1, 0.55, 0.5, 0.1])
    yield Solid(rod((-length, 0, 0), (length * 0.8, 0, 0), radii.tolist()), paint)
    beat, droop, sweep = rng.uniform(-0.9, 1.2), rng.uniform(0, 0.8), rng.uniform(0, 0.3)
    for side in (-1, 1):
        wrist = 0.45 * np.array([0.15, side * np.cos(beat), np.sin(beat)])
        tip = wrist + 0.55 * np.array(
            [-2 * sweep, side * np.cos(beat - droop), np.sin(beat - droop)]
        )
        yield Solid(rod((0, 0, 0), wrist, [chord, chord], 4, 0.2), paint)
        yield Solid(
            rod(wrist, tip, [chord, chord * 0.8, 0.02], 4, 0.2), paint * rng.uniform(0.5, 1)
        )


def _airplane(rng: np.random.Generator, paint: Floats) -> Iterator[Solid]:
    girth, span, is_jet = rng.uniform(0.08, 0.13), rng.uniform(0.85, 1.3), rng.random() < 0.65
    sweep, trim = rng.uniform(0.3, 0.5) * is_jet, random_paint(rng)
    radii = girth * np.array([0.25, 0.7, 1, 1, 1, 1, 1, 0.3])
    yield Solid(rod((-1, 0, 0), (1, 0, 0), radii.tolist(), 8), paint)
    yield Solid(rod((-0.75, 0, 0), (-1, 0, 0.42), [0.2, 0.08], 4, 0.15), trim)
    for side in (-1, 1):
        tip = (0.15 - sweep, side * span, 0.08)
        yield Solid(rod((0.15, 0, 0), tip, [0.24, 0.05 if is_jet else 0.16], 4, 0.12), paint)
        yield Solid(rod((-0.85, 0, 0), (-0.95, side * 0.36, 0.03), [0.12, 0.05], 4, 0.15), paint)
        if is_jet:
            yield Solid(
                rod((0.1, side * 0.35, -0.1), (0.35, side * 0.35, -0.1), [0.05, 0.07]), trim
            )


def _helicopter(rng: np.random.Generator, paint: Floats) -> Iterator[Solid]:
    girth, dark = rng.uniform(0.15, 0.24), np.full(3, 35.0)
    radii = girth * np.array([0.4, 1, 1, 0.85, 0.3])
    yield Solid(rod((-0.35, 0, 0), (0.55, 0, 0), radii.tolist(), 8), paint)
    yield Solid(rod((-0.3, 0, 0.05), (-1.15, 0, 0.1), [0.08, 0.03]), paint)
    yield Solid(rod((-1.1, 0, 0), (-1.25, 0, 0.35), [0.08, 0.04], 4, 0.3), paint)
    hub = np.array([0, 0, girth + 0.14])
    yield Solid(rod((0, 0, 0), hub, [0.12, 0.03]), paint)
    blades, opacity = int(rng.integers(2, 6)), rng.uniform(0.4, 1)
    for angle in rng.uniform(0, np.pi) + np.arange(blades) * 2 * np.pi / blades:
        tip = hub + np.array([np.cos(angle), np.sin(angle), 0.04])
        yield Solid(rod(hub, tip, [0.04, 0.04], 4, 0.3), dark, opacity)
    for y in (-girth, girth):
        yield Solid(rod((-0.25, y, -girth - 0.08), (0.4, y, -girth - 0.08), [0.015] * 2, 4), dark)


KINDS: dict[str, Callable[[np.random.Generator, Floats], Iterator[Solid]]] = {
    "bird": _bird,
    "airplane": _airplane,
    "helicopter": _helicopter,
}

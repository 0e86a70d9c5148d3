"""Collision warnings on simulated flights: drawn aircraft and landscapes, through the model.

    python benchmarks/approaches.py

A drone of 0.6 m closes in at 4 to 10 m/s for six seconds, or an airplane that is 16 times
as large and fast. The camera sees 960x540 over 50 degrees,
at 15 frames a second, and swings by up to 4 degrees.
"""

import math
import statistics
from itertools import product

import numpy as np

from dronespot import Detector
from dronespot.synthetic.drones import build_drone, random_paint
from dronespot.synthetic.sample import draw_landscape
from dronespot.synthetic.solids import Solid, render, rod
from dronespot.synthetic.sprites import paste

WIDTH, HEIGHT, FIELD_OF_VIEW, RATE, SWING = 960, 540, 50, 15, 70
FOCAL = WIDTH / 2 / math.tan(math.radians(FIELD_OF_VIEW / 2))
SECONDS, SPAN, FLIGHTS = 6, 0.6, 10


def build_airplane(rng: np.random.Generator) -> list[Solid]:
    parts = [
        rod((0, -0.7, 0), (0, 0.8, 0), [0.06, 0.13, 0.11, 0.06, 0.03]),
        rod((-1, -0.2, 0.1), (1, -0.2, 0.1), [0.1, 0.16, 0.1], 4, 0.25),
        rod((-0.35, 0.7, 0), (0.35, 0.7, 0), [0.07, 0.1, 0.07], 4, 0.25),
        rod((0, 0.7, 0), (0, 0.8, 0.35), [0.06, 0.03], 4),
    ]
    paint = random_paint(rng)
    return [Solid(faces, paint) for faces in parts]


def first_warning(
    detector: Detector, airplane: bool, seed: int, miss: float
) -> tuple[float, float] | None:
    """The true and the estimated seconds to contact, when the first warning comes."""
    rng = np.random.default_rng(seed)
    landscape = draw_landscape(rng, WIDTH + 2 * SWING, HEIGHT)
    solids, yaw = (build_airplane(rng), 30) if airplane else (build_drone(rng), 180)
    sprite = render(solids, rng.uniform(-yaw, yaw), 10, 0, 200, ambient=0.6)
    speed, side, swing = rng.uniform(4, 10), rng.choice([-1, 1]), rng.uniform(0, SWING)
    bearing = np.array([WIDTH / 2 - side * 300, rng.uniform(0.2, 0.6) * HEIGHT])
    tracker = detector.tracker(FIELD_OF_VIEW)
    for index in range(round((SECONDS - 0.7) * RATE)):
        left, pan = SECONDS - index / RATE, round(swing * math.sin(index / RATE))
        frame = landscape[:, SWING + pan :][:, :WIDTH].copy()
        scale = FOCAL / (speed * left)  # pixels for a metre
        paste(
            frame,
            sprite.resized(SPAN * scale),
            bearing + np.array([side * miss * scale - pan, 0]),
            0.6,
        )
        estimates = tracker.update(frame, index / RATE).seconds_to_contact
        if np.isfinite(estimates).any():
            return left, float(np.nanmin(estimates))
    return None


def main() -> None:
    detector = Detector()
    print("| | Passes at | Warned | Median lead | Median error of the estimate |")
    print("|---|--:|--:|--:|--:|")
    for airplane, miss in product((False, True), (0, 2, 6)):
        flights = (first_warning(detector, airplane, seed, miss) for seed in range(FLIGHTS))
        warned = list(filter(None, flights))
        lead = f"{statistics.median(true for true, _ in warned):.1f} s" if warned else ""
        error = f"{statistics.median(abs(a - b) for a, b in warned):.1f} s" if warned else ""
        row = f"| {'Airplane' if airplane else 'Drone'} | {miss / SPAN:.0f} spans |"
        print(f"{row} {len(warned)} of {FLIGHTS} | {lead} | {error} |", flush=True)


if __name__ == "__main__":
    main()

"""Collision warnings on simulated flights: drawn drones over a drawn landscape, through the model.

    python benchmarks/approaches.py

A drone of 0.6 m closes in at 4 to 10 m/s for six seconds. The camera sees 960x540 over 50 degrees,
at 15 frames a second, and swings by up to 4 degrees.
"""

import math
import statistics

import numpy as np

from dronespot import Detector
from dronespot.synthetic.drones import build_drone
from dronespot.synthetic.sample import draw_landscape
from dronespot.synthetic.solids import render
from dronespot.synthetic.sprites import paste

WIDTH, HEIGHT, FIELD_OF_VIEW, RATE, SWING = 960, 540, 50, 15, 70
FOCAL = WIDTH / 2 / math.tan(math.radians(FIELD_OF_VIEW / 2))
SECONDS, SPAN, FLIGHTS = 6, 0.6, 12


def first_warning(detector: Detector, seed: int, miss: float) -> tuple[float, float] | None:
    """The true and the estimated seconds to contact, when the first warning comes."""
    rng = np.random.default_rng(seed)
    landscape = draw_landscape(rng, WIDTH + 2 * SWING, HEIGHT)
    sprite = render(build_drone(rng), rng.uniform(0, 360), 10, 0, 200, ambient=0.6)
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
    print("| Passes at | Warned | Median lead | Median error of the estimate |\n|--:|--:|--:|--:|")
    for miss in (0, 2, 6, 10):
        warned = list(filter(None, (first_warning(detector, s, miss) for s in range(FLIGHTS))))
        lead = f"{statistics.median(true for true, _ in warned):.1f} s" if warned else ""
        error = f"{statistics.median(abs(a - b) for a, b in warned):.1f} s" if warned else ""
        print(f"| {miss} m | {len(warned)} of {FLIGHTS} | {lead} | {error} |", flush=True)


if __name__ == "__main__":
    main()

"""A video to time: noise and birds in it keep a pipeline from saving work that it really has."""

from pathlib import Path

import numpy as np

from dronespot.core.arrays import Pixels
from dronespot.synthetic.drones import draw_drone
from dronespot.synthetic.footage import RATE, Flight, bird, film, record, unsteady
from dronespot.synthetic.sample import draw_landscape


def write_patrol(
    path: Path,
    frames: int,
    size: tuple[int, int] = (1920, 1080),
    scene: Pixels | None = None,
    moving: bool = False,
) -> None:
    """One drone hovers from the first frame, and another crosses. By default the scene is drawn."""
    rng, (width, height) = np.random.default_rng(0), size
    crossing = 0.7 * width * RATE / frames
    flights = [
        Flight([draw_drone(rng, 36)], complex(0.6 * width, 0.2 * height)),
        Flight([draw_drone(rng, 28)], complex(0.15 * width, 0.1 * height), crossing),
        *(
            bird(rng, complex(0.9 * width, y * height), -crossing * y * 3)
            for y in (0.15, 0.3, 0.35)
        ),
    ]
    scene = draw_landscape(rng, width, height) if scene is None else scene
    record(path, film(scene, size, flights, frames, unsteady(rng, size) if moving else None))

"""Tracking on composed video: drawn drones over real pictures, through H.264 and the model.

python benchmarks/composed.py overlap | touching | scanning PICTURE...
"""

import argparse
import csv
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from dronespot import NO_TRACK, Detector
from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Pixels
from dronespot.datasets.recognise import open_dataset
from dronespot.evaluation.collect import detected_cases
from dronespot.evaluation.tracks import TrackFigures, track_figures
from dronespot.media.images import read_image
from dronespot.synthetic.drones import draw_drone
from dronespot.synthetic.footage import RATE, Flight, film, record, unsteady
from dronespot.synthetic.sprites import paste

FRAMES = 3 * RATE
SMALL, FULL_HD = (960, 540), (1920, 1080)


def write_clip(path: Path, footage: Iterator[tuple[Pixels, Boxes]]) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.with_suffix(".csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["frame", "label", "x", "y", "w", "h"])
        for index, drones in enumerate(record(path, footage)):
            table.writerows([index, "drone", *box[:2], *boxes.sizes(box)] for box in drones)


def scored(folder: Path, detector: Detector) -> TrackFigures:
    cases = list(detected_cases(open_dataset(folder).sound(), detector))
    return track_figures(cases, detector.threshold) or TrackFigures(0, 0, 0, None, 0)


def somewhere(rng: np.random.Generator, size: tuple[int, int], low: float = 0.7) -> complex:
    return complex(rng.uniform(0.3, 0.7) * size[0], rng.uniform(0.2, low) * size[1])


def heading(rng: np.random.Generator, speed: float) -> complex:
    return complex(speed * np.exp(2j * np.pi * rng.random()))


def overlap(scenes: Sequence[Pixels], folder: Path) -> None:
    """The pictures should show sky."""
    rng, detector, kept, counts = np.random.default_rng(0), Detector(), 0, []
    for scene in scenes:
        pair = [Flight([draw_drone(rng, 32)], 480 + 90 * n + 120j, -60 * n) for n in (-1, 1)]
        write_clip(folder / "pair.mp4", film(scene, SMALL, pair, FRAMES))
        results = list(detector.track(folder / "pair.mp4"))
        before, after = (
            r.tracks[r.boxes[:, 0].argsort()].tolist() for r in (results[25], results[-1])
        )
        kept += len(set(before) - {NO_TRACK}) == 2 and before == after[::-1]

        places = (complex(120 + 75 * x, 30 + 45 * y) for x in range(10) for y in range(5))
        swarm = [Flight([draw_drone(rng, 26)], at, 20 + heading(rng, 4)) for at in places]
        write_clip(folder / "swarm.mp4", film(scene, SMALL, swarm, FRAMES))
        seen = [(r.tracks != NO_TRACK).sum() for r in detector.track(folder / "swarm.mp4")]
        counts.append(int(statistics.median(seen[RATE:])))
    print(f"Two drones that cross keep their ids in {kept} of {len(scenes)} scenes")
    print(f"A swarm of 50 is counted as {counts}")


def touching(scenes: Sequence[Pixels], _folder: Path) -> None:
    """Stills of two drones whose boxes overlap, side by side or aslant, near the top."""
    rng, detector = np.random.default_rng(0), Detector()
    for size in (24, 32, 48, 64, 96):
        apart = 0
        for scene, angle in product(scenes, np.linspace(0, np.pi, 8, endpoint=False)):
            pixels, sprite = scene[:320, :640].copy(), draw_drone(rng, size)
            offset = 0.4 * boxes.sizes(sprite.box) * (np.cos(angle), np.sin(angle))
            truth = [paste(pixels, sprite, (320, 140) + n * offset, light=0.3) for n in (-1, 1)]
            fits = boxes.iou(np.array(truth), detector(pixels).boxes) > 0.5
            apart += fits.shape == (2, 2) and fits.any(axis=0).all() and fits.any(axis=1).all()
        print(f"{size} px: one box each in {apart} of {8 * len(scenes)}")


def scanning(scenes: Sequence[Pixels], folder: Path) -> None:
    """What it costs to scan 1080p only every 0.1 s. Every other camera moves."""
    rng = np.random.default_rng(0)
    for number, scene in enumerate(scenes):
        flights = [
            Flight(
                [draw_drone(rng, size)],
                somewhere(rng, FULL_HD, 0.4),
                heading(rng, speed),
                enters=at,
            )
            for size, speed, at in ((40, 0, 0.2), (30, 30, 0.23), (16, 60, 0.26))
        ]
        camera = unsteady(rng, FULL_HD) if number % 2 else None
        write_clip(folder / f"{number}.mp4", film(scene, FULL_HD, flights, FRAMES, camera))
    for full_scan in (True, False):
        print(f"full_scan={full_scan}: {scored(folder, Detector(full_scan=full_scan))}", flush=True)


def main() -> None:
    functions = overlap, touching, scanning
    experiments = {function.__name__: function for function in functions}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("experiment", choices=experiments)
    parser.add_argument("pictures", type=Path, nargs="+")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        experiments[arguments.experiment]([*map(read_image, arguments.pictures)], Path(scratch))


if __name__ == "__main__":
    main()

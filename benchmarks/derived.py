"""Writes labelled test clips that are derived from real ones, for `dronespot evaluate`.

python benchmarks/derived.py specks OUT LABELLED.mp4...     shrunk to a third
python benchmarks/derived.py flights OUT DRONE-FREE.mp4...  with a drawn drone against the ground
"""

import argparse
import csv
from collections.abc import Iterator
from contextlib import closing
from fractions import Fraction
from functools import partial
from itertools import chain, takewhile
from pathlib import Path

import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Boxes
from dronespot.media.frame import Frame
from dronespot.media.resample import shrink
from dronespot.media.video import VideoReader
from dronespot.media.video_writer import LIKE_A_CAMERA, VideoWriter
from dronespot.synthetic.drones import draw_drone_from
from dronespot.synthetic.flights import Flyer, fly_through, visible

SECONDS = 5


def specks(video: VideoReader, _rng: np.random.Generator) -> Iterator[tuple[Frame, Boxes]]:
    with Path(video.source).with_suffix(".csv").open() as file:
        rows = [[float(r[key]) for key in ("frame", *"xywh")] for r in csv.DictReader(file)]
    table = np.reshape(rows, (-1, 5))
    for index, frame in enumerate(video):
        own = table[table[:, 0] == index, 1:] / 3
        corners = np.hstack([own[:, :2], own[:, :2] + own[:, 2:]])
        yield Frame(shrink(frame.pixels, 3), frame.time), corners


def flights(video: VideoReader, rng: np.random.Generator) -> Iterator[tuple[Frame, Boxes]]:
    """One drone of 8 to 30 px in the frame's lower half, which can be made out at the start."""
    frames = takewhile(lambda frame: frame.time < SECONDS, video)
    first = next(frames)
    flyer = visible(partial(_flyer, rng, rng.uniform(8, 30), *first.planes.size), first.pixels)
    return fly_through(chain([first], frames), [flyer])


def _flyer(rng: np.random.Generator, size: float, width: int, height: int) -> Flyer:
    sprite = draw_drone_from(rng, rng.uniform(-60, 10)).resized(size)
    area = np.array([size, height / 2, width - size, height - size])
    return Flyer(rng, sprite, area, rng.uniform(30, 120), 0.4, rng.uniform(0.3, 1.1))


def write(path: Path, rate: Fraction, footage: Iterator[tuple[Frame, Boxes]]) -> None:
    with (
        closing(VideoWriter(path, rate, LIKE_A_CAMERA)) as writer,
        path.with_suffix(".csv").open("w", newline="") as file,
    ):
        table = csv.writer(file)
        table.writerow(["frame", "label", "x", "y", "w", "h"])
        for index, (frame, drones) in enumerate(footage):
            writer.write(frame.pixels, frame.time)
            table.writerows([index, "drone", *box[:2], *boxes.sizes(box)] for box in drones)


def main() -> None:
    kinds = {"specks": specks, "flights": flights}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("out", type=Path)
    parser.add_argument("videos", type=Path, nargs="+")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True)
    for seed, path in enumerate(arguments.videos):
        with VideoReader(path) as video:
            footage = kinds[arguments.kind](video, np.random.default_rng(seed))
            write(arguments.out / f"{seed}-{path.stem}.mp4", video.rate, footage)


if __name__ == "__main__":
    main()

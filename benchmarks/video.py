"""Speed and peak memory from a 1080p H.264 file to tracks, beside decoding alone.

    python benchmarks/video.py [--scene PICTURE] [--model NAME|FILE]

The video is composed: a drawn drone and sensor noise over a panning view of the picture. A real
1080p frame gives the verifier real clutter to reject. Each case runs in a process of its own.
"""

import argparse
import multiprocessing
import statistics
import tempfile
import time
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from dronespot import Detector
from dronespot.media.images import read_image
from dronespot.media.video import VideoReader
from dronespot.media.video_writer import VideoWriter
from dronespot.pipeline.batch import detect_all
from dronespot.pipeline.sources import find_sources
from dronespot.synthetic.drones import draw_drone
from dronespot.synthetic.sample import draw_landscape
from dronespot.synthetic.sprites import paste

WIDTH, HEIGHT, RATE, PAN = 1920, 1080, 30, 64
CASES: dict[str, dict[str, Any]] = {
    "decoding alone": {},
    "default": {},
    "--full-scan": {"full_scan": True},
    "--precision float": {"precision": "float"},
    "--save": {},
}


def compose(path: Path, scene: Path | None, frames: int) -> None:
    rng = np.random.default_rng(0)
    picture = read_image(scene) if scene else draw_landscape(rng, WIDTH, HEIGHT)
    wide = np.asarray(Image.fromarray(picture).resize((WIDTH + PAN, HEIGHT)), np.int16)
    drone = draw_drone(rng).resized(36)
    noise = rng.normal(0, 2, (HEIGHT + 64, WIDTH, 1)).round().astype(np.int16)
    with closing(VideoWriter(path, Fraction(RATE))) as writer:
        for index in range(frames):
            left = round(PAN * (1 + np.sin(index / 20)) / 2)
            grain = noise[rng.integers(64) :][:HEIGHT]
            frame = (wide[:, left : left + WIDTH] + grain).clip(0, 255).astype(np.uint8)
            paste(frame, drone, np.array([300 + 1300 * index / frames, 150]), light=0.4)
            writer.write(frame, index / RATE)


def measure(case: str, video: Path, model: str) -> tuple[float, float]:
    """Seconds, with loading the model, and the peak of resident memory in MB (Linux only)."""
    started = time.perf_counter()
    if case == "decoding alone":
        with VideoReader(video) as frames:
            deque(frames, maxlen=0)
    else:
        sources, _ = find_sources([str(video)])
        save = video.parent / "saved" if case == "--save" else None
        deque(detect_all(Detector(model, **CASES[case]), sources, save), maxlen=0)
    seconds = time.perf_counter() - started
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return seconds, int(peak) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scene", type=Path, help="by default a drawn landscape")
    parser.add_argument("--model", default="default")
    parser.add_argument("--frames", type=int, default=600)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    runs: dict[str, list[tuple[float, float]]] = {case: [] for case in CASES}
    with tempfile.TemporaryDirectory() as scratch:
        video = Path(scratch, "composed.mp4")
        compose(video, arguments.scene, arguments.frames)
        print(f"{video.stat().st_size * 8e-6 * RATE / arguments.frames:.1f} Mbit/s\n")
        for case in [*CASES] * arguments.repeats:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                runs[case].append(process.submit(measure, case, video, arguments.model).result())

    seconds = {case: statistics.median(s for s, _ in own) for case, own in runs.items()}
    print("| | Frames a second | Time, against the default | Peak MB |\n|---|--:|--:|--:|")
    for case, own in runs.items():
        speed, ratio = arguments.frames / seconds[case], seconds[case] / seconds["default"]
        print(f"| {case} | {speed:.0f} | {ratio:.2f} | {max(mb for _, mb in own):.0f} |")


if __name__ == "__main__":
    main()

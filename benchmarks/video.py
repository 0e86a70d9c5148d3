"""Speed and peak memory from an H.264 file to tracks, beside Ultralytics' models. Linux only.

    python benchmarks/video.py [--scene PICTURE] [--peers PYTHON] [--only WORD]...

The videos are composed over the picture; a real 1080p frame gives the verifier real clutter. Each
case runs in a process of its own, and all of them in turn. `--peers` is the Python of peers.py.
"""

import argparse
import json
import multiprocessing
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from dronespot import Detector
from dronespot.core.model_file import ModelFile, write_model
from dronespot.core.processor import describe_processor
from dronespot.inference.runtime import compile_graph
from dronespot.media.images import read_image
from dronespot.media.video import VideoReader
from dronespot.pipeline.batch import detect_all
from dronespot.pipeline.result import Result
from dronespot.pipeline.sources import find_sources
from dronespot.speed.patrol import write_patrol

Timing = dict[str, Any]


def peak_megabytes() -> int:
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1000


def between_first_and_last(results: Iterable[object]) -> Timing:
    times = [time.perf_counter() for _ in results]
    return {"seconds": (times[-1] - times[0]) / (len(times) - 1), "megabytes": peak_megabytes()}


def decoding(video: Path) -> Timing:
    with VideoReader(video) as frames:
        return between_first_and_last(frames)


def tracking(video: Path, save: bool = False, **settings: Any) -> Timing:
    folder = video.parent / "saved" if save else None
    events = detect_all(Detector(**settings), find_sources([str(video)])[0], folder)
    return between_first_and_last(event for event in events if isinstance(event, Result))


def without_expert(video: Path) -> Timing:
    model, path = ModelFile.open("default"), video.with_name("plain.dronespot")
    card = replace(model.card, verify=replace(model.card.verify, expert=0))
    graphs = {(name, "int8"): model.graph(name, "int8") for name in ("scan", "verify", "motion")}
    write_model(path, card, graphs, weights=b"")
    return tracking(video, model=path)


def network(model: str, width: int, height: int) -> Timing:
    file = ModelFile.open(model)
    graph, channels = compile_graph(file.graph("scan", "int8")), 1 if file.card.scan.luma else 3
    pixels = np.random.default_rng(0).integers(0, 256, (1, height, width, channels), np.uint8)
    for _ in range(35):  # until the shape is fixed
        graph(pixels)
    return between_first_and_last(graph(pixels) for _ in range(50))


def int8_peak() -> Timing:
    """Of one wide 3x3 convolution, scaled to the scanner's operations on a 1080p frame."""
    import openvino
    from openvino import opset13 as op

    def bytes_of(node: Any, low: float, high: float, levels: int) -> Any:
        return op.fake_quantize(node, *np.float32([low, high, low, high]), levels)

    pixels = op.parameter([1, 256, 128, 128], np.uint8)
    x = op.convert(pixels, np.float32)
    for _ in range(8):
        weights = op.constant(np.random.default_rng(0).uniform(-1, 1, (256, 256, 3, 3)), np.float32)
        x, weights = bytes_of(x, 0, 255, 256), bytes_of(weights, -1, 1, 255)
        x = op.convolution(x, weights, [1, 1], [1, 1], [1, 1], [1, 1])
    graph = openvino.compile_model(openvino.Model(x, [pixels]), "CPU")
    timing = between_first_and_last(graph(np.ones(pixels.shape, np.uint8)) for _ in range(8))
    share = ModelFile.open("default").card.gflops * 1e9 / (8 * 2 * 9 * 256**2 * 128**2)
    return {"seconds": timing["seconds"] * share}


def first_line(*arguments: object) -> Timing:
    command, started = (
        [sys.executable, "-m", "dronespot", *map(str, arguments)],
        time.perf_counter(),
    )
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        seconds = time.perf_counter() - started
        process.terminate()
    return {"seconds": seconds}


def peer(python: str, folder: Path, *arguments: object) -> Timing:
    command = [python, Path(__file__).resolve().with_name("peers.py"), *map(str, arguments)]
    output = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
    return json.loads(output.splitlines()[-1])


def cases(folder: Path, python: str | None) -> dict[str, Callable[[], Timing]]:
    fixed, moving, large = (folder / f"{name}.mp4" for name in ("fixed", "moving", "4k"))
    ours = {
        "Default, fixed camera": partial(tracking, fixed),
        "Default, moving camera": partial(tracking, moving),
        "Without the expert, fixed camera": partial(without_expert, fixed),
        "`--full-scan`, fixed camera": partial(tracking, fixed, full_scan=True),
        "`--full-scan`, moving camera": partial(tracking, moving, full_scan=True),
        "`--precision float`": partial(tracking, fixed, precision="float"),
        "`--save`": partial(tracking, fixed, save=True),
        "4K": partial(tracking, large),
        "Decoding alone": partial(decoding, fixed),
        "Scanner, network at 1920x1080": partial(network, "default", 1920, 1080),
        "The same operations at the INT8 peak": int8_peak,
        "`yolov5s-ngn`, network at 640x384": partial(network, "yolov5s-ngn", 640, 384),
        "Start to the first result": partial(first_line, "detect", fixed, "--jsonl", "-"),
        "Start to `--help`": partial(first_line, "--help"),
    }
    tasks = {"network at 1920x1088": "1920x1088", "network at 640x384": "640x384"}
    theirs = {
        f"{name}, {what}": partial(peer, python, folder, name.lower(), task)
        for name in ("YOLO26n", "YOLOv5s")
        for what, task in (tasks | {"whole pipeline at 640": fixed}).items()
    }
    return ours | theirs if python else ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scene", type=Path, help="by default a drawn landscape")
    parser.add_argument("--peers", metavar="PYTHON")
    parser.add_argument("--only", action="append", metavar="WORD", help="cases with it in the name")
    parser.add_argument("--folder", type=Path, default=Path("runs/video"), help="kept for reuse")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    folder, scene = arguments.folder.resolve(), arguments.scene and read_image(arguments.scene)
    folder.mkdir(parents=True, exist_ok=True)
    for name, frames, scale in (("fixed", 300, 1), ("moving", 300, 1), ("4k", 90, 2)):
        if not (video := folder / f"{name}.mp4").exists():
            write_patrol(video, frames, (1920 * scale, 1080 * scale), scene, name == "moving")
        print(f"{video.name}: {video.stat().st_size * 8e-6 * 30 / frames:.1f} Mbit/s")

    chosen = {
        name: case
        for name, case in cases(folder, arguments.peers).items()
        if any(word in name for word in arguments.only or [""])
    }
    runs: dict[str, list[Timing]] = {name: [] for name in chosen}
    for name in [*chosen] * arguments.repeats:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            runs[name].append(process.submit(chosen[name]).result())

    print(f"{describe_processor()}\n\n| | ms | Range | A second | Notes |\n|---|--:|--:|--:|---|")
    for name, own in runs.items():
        ms = sorted(1000 * run["seconds"] for run in own)
        typical, peak = statistics.median(ms), max(run.get("megabytes", 0) for run in own)
        note = f"{peak} MB" if peak else own[-1].get("on", "")
        spread = f"{ms[0]:.1f} to {ms[-1]:.1f}"
        print(f"| {name} | {typical:.1f} | {spread} | {1000 / typical:.0f} | {note} |")


if __name__ == "__main__":
    main()

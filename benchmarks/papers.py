"""The experiments of both papers, with one recipe and equal steps. Run it again to go on.

    python benchmarks/papers.py DATA [--set KEY=VALUE]... [--only ROW]...

Each finished row is kept as JSON in the results folder, beside a plot; the table is printed.
At the end the networks are timed, unless fps.json is there, so leave the machine idle then.
"""

import argparse
import json
import statistics
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from dronespot.core.atomic import write_atomically
from dronespot.evaluation.chart import line_chart
from dronespot.inference.runtime import compile_graph
from dronespot.networks.table import MODELS, model_sizes
from dronespot.training.checkpoint import Checkpoint
from dronespot.training.graphs import Scan
from dronespot.training.quantise import quantise
from dronespot.training.recipe_file import load_recipe, parse_value
from dronespot.training.records import Listener
from dronespot.training.run_folder import RunFolder
from dronespot.training.train import train

# Sized for two CPU cores. With a GPU: --set image_size=640 --set schedule.rounds=300
SMALL = {"image_size": 128, "schedule.rounds": 20, "schedule.warm_up": 0.1}

ROWS: dict[str, dict[str, Any]] = {name: {"model": name} for name in MODELS} | {
    "ngn-model-b": {"model": "yolov5s-ngn", "box_loss": "ciou"},
    "ngn-model-c": {"model": "cf2-mc-spp", "box_loss": "eiou"},
    "efficientlite-asff-ciou": {"model": "efficientlite-asff", "box_loss": "ciou"},
    "yolov5s-ngn-seed-1": {"model": "yolov5s-ngn", "seed": 1},
}
# Each paper's claims, as the row that should have the higher mAP50 and the row it should beat.
CLAIMS = {
    "SPP helps": ("cf2-mc-spp", "cf2-mc"),
    "MG beats the PAN": ("ngn-model-b", "cf2-mc-spp"),
    "EIoU beats CIoU, with the PAN": ("ngn-model-c", "cf2-mc-spp"),
    "EIoU beats CIoU, with MG": ("yolov5s-ngn", "ngn-model-b"),
    "EfficientLite beats MobileNetV3": ("yolov5s-efficientlite", "yolov5s-mobilenetv3"),
    "EfficientLite beats ShuffleNetV2": ("yolov5s-efficientlite", "yolov5s-shufflenetv2"),
    "ASFF helps, with CSP": ("yolov5s-asff", "yolov5s"),
    "ASFF helps, with EfficientLite": ("efficientlite-asff-ciou", "yolov5s-efficientlite"),
    "SIoU beats CIoU": ("efficientlite-asff", "efficientlite-asff-ciou"),
    "Liu and Luo's model beats YOLOv5s": ("efficientlite-asff", "yolov5s"),
}
CONVERGES_FASTER = {
    "EIoU converges faster than CIoU": ("yolov5s-ngn", "ngn-model-b"),
    "SIoU converges faster than CIoU": ("efficientlite-asff", "efficientlite-asff-ciou"),
}
PUBLISHED = {  # Cheng et al.'s are mAP50 alone, on UAVfly
    "yolov5s": "0.950 / 0.890 / 0.928",
    "cf2-mc": "0.922",
    "cf2-mc-spp": "0.935",
    "yolov5s-ngn": "0.954",
    "yolov5s-mobilenetv3": "0.873 / 0.863 / 0.898",
    "yolov5s-shufflenetv2": "0.874 / 0.868 / 0.884",
    "yolov5s-efficientlite": "0.924 / 0.895 / 0.918",
    "yolov5s-asff": "0.941 / 0.932 / 0.955",
    "efficientlite-asff": "0.935 / 0.911 / 0.948",
    "yolov3-tiny": "0.895 / 0.764 / 0.872",
    "ngn-model-b": "0.942",
    "ngn-model-c": "0.948",
}
FIGURES = ("precision", "recall", "map50", "map50_95")


def run_row(name: str, data: Path, settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The figures are the last epoch's, so that the val split chooses nothing."""
    overrides = settings | ROWS[name] | {"name": name, "data": str(data)}
    if folder.exists():
        run = RunFolder.open(folder)
        run.require_settings("cheng2024", overrides)
    else:
        run = RunFolder.claim(folder, load_recipe("cheng2024", overrides))
    train(
        run,
        Listener(round_ended=lambda _, done, rounds, f: print(name, done, rounds, f, flush=True)),
    )
    history = Checkpoint.load(run.checkpoint("detector")).history
    return {
        "settings": settings,
        **{key: round(history[-1].figures[key], 4) for key in FIGURES},
        "minutes": round(sum(past.seconds for past in history) / 60, 1),
        "map50_by_epoch": [round(past.figures["map50"], 4) for past in history],
    }


def frames_a_second(folder: Path) -> dict[str, float]:
    """Of each INT8 network alone at 640x384, in turn. Untrained weights time the same."""
    pixels = np.random.default_rng(0).integers(0, 256, (1, 384, 640, 3), np.uint8)
    graphs, times = {}, defaultdict(list)
    for name, design in MODELS.items():
        if not (file := folder / f"{name}.int8.onnx").exists():
            network = Scan(design.build(classes=1)).to_onnx()
            write_atomically(file, quantise(network, pixels[:, :128, :128]).SerializeToString())
        graphs[name] = compile_graph(file.read_bytes())
    for _ in range(70):  # after 30 the shape is fixed
        for name, graph in graphs.items():
            started = time.perf_counter()
            graph(pixels)
            times[name].append(time.perf_counter() - started)
    return {name: round(1 / statistics.median(own[35:]), 1) for name, own in times.items()}


def table(results: dict[str, dict[str, Any]], fps: dict[str, float]) -> str:
    sizes = model_sizes()
    lines = [
        "| Row | P | R | mAP50 | mAP50-95 | Published P / R / mAP50 | Parameters | GFLOPs | FPS |",
        "|---" + "|--:" * 8 + "|",
    ]
    for name, row in ROWS.items():
        parameters, gflops = sizes[row["model"]]
        figures = [f"{results[name][key]:.3f}" if name in results else "" for key in FIGURES]
        cells = [*figures, PUBLISHED.get(name, ""), f"{parameters:,}", f"{gflops:.2f}"]
        lines.append(f"| `{name}` | {' | '.join(cells)} | {fps[row['model']]:.0f} |")
    final = {name: row["map50"] for name, row in results.items()}
    early = {name: statistics.mean(row["map50_by_epoch"]) for name, row in results.items()}
    lines += verdicts(CLAIMS, final, "mAP50")
    lines += verdicts(CONVERGES_FASTER, early, "mAP50, averaged over the epochs")
    return "\n".join(lines)


def verdicts(
    claims: dict[str, tuple[str, str]], score: dict[str, float], measure: str
) -> list[str]:
    if not {"yolov5s-ngn", "yolov5s-ngn-seed-1"} <= score.keys():
        return []
    spread = abs(score["yolov5s-ngn"] - score["yolov5s-ngn-seed-1"])
    lines = ["", f"Two seeds of one row differ by {spread:.3f} in {measure}.", ""]
    for claim, (better, worse) in claims.items():
        if {better, worse} <= score.keys():
            gap = score[better] - score[worse]
            verdict = "inconclusive" if abs(gap) <= spread else "held" if gap > 0 else "failed"
            lines.append(f"- {claim}: {verdict} ({gap:+.3f})")
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--only", action="append", choices=ROWS, metavar="ROW")
    parser.add_argument("--runs", type=Path, default=Path("runs/papers"))
    parser.add_argument("--results", type=Path, default=Path(__file__).parent / "papers-results")
    arguments = parser.parse_args()
    settings = SMALL | {k: parse_value(v) for k, v in (s.split("=", 1) for s in arguments.set)}

    folder = arguments.results
    folder.mkdir(parents=True, exist_ok=True)
    files = {name: folder / f"{name}.json" for name in ROWS}
    results = {name: json.loads(file.read_text()) for name, file in files.items() if file.exists()}
    if any(row["settings"] != settings for row in results.values()):
        parser.error(f"{folder} holds rows with other settings; choose another --results")
    for name in [name for name in arguments.only or ROWS if name not in results]:
        results[name] = run_row(name, arguments.data, settings, arguments.runs / name)
        files[name].write_text(json.dumps(results[name]) + "\n")

    plotted = [name for pair in CONVERGES_FASTER.values() for name in pair if name in results]
    curves = {n: [*enumerate(results[n]["map50_by_epoch"], 1)] for n in plotted}
    (folder / "convergence.svg").write_text(line_chart(curves, "Epoch", "mAP50"))
    if not (fps := folder / "fps.json").exists():
        fps.write_text(json.dumps(frames_a_second(arguments.runs)) + "\n")
    print(table(results, json.loads(fps.read_text())))


if __name__ == "__main__":
    main()

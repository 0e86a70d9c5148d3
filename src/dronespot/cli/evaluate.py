"""`dronespot evaluate`"""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dronespot.cli import options
from dronespot.cli.console import extra, progress_bar, say, say_table
from dronespot.core.atomic import write_atomically
from dronespot.core.errors import UsageError
from dronespot.core.model_file import DEFAULT_MODEL, shipped_models
from dronespot.datasets.recognise import open_dataset
from dronespot.evaluation import collect
from dronespot.evaluation.groups import grouping
from dronespot.evaluation.metrics import Scoring
from dronespot.evaluation.report import report as make_report
from dronespot.evaluation.tables import tables
from dronespot.pipeline.detector import Detector

_THRESHOLD = 0.001


def evaluate(
    data: Annotated[Path, Argument(help="A labelled dataset.")],
    model: Annotated[
        str | None,
        Option(metavar="NAME|FILE|RUN", help="The model to score.", show_default=DEFAULT_MODEL),
    ] = None,
    predictions: Annotated[
        Path | None,
        Option(metavar="PATH", help="Score these instead: JSON Lines, COCO results or YOLO text."),
    ] = None,
    split: Annotated[
        str | None, Option(metavar="train|val|test|all", show_default="val, or test, or all")
    ] = None,
    groups: Annotated[
        str | None,
        Option(metavar="folder|FILE", help="Also score by folder, or by a CSV's groups."),
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write a page with curves and mistakes.")
    ] = None,
    rename: options.Rename = None,
    layout: options.Layout = None,
    device: options.Device = "cpu",
    precision: options.Precision = None,
    as_json: options.AsJson = False,
) -> None:
    if model and predictions:
        raise UsageError("give --model or --predictions, not both")
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{report}: the report's name must end in .html")
    dataset = collect.scored_part(open_dataset(data, layout), split)
    group, renamed = grouping(groups) if groups else None, options.pairs(rename)

    if predictions:
        cases, threshold = collect.predicted_cases(dataset, predictions, rename=renamed), 0.0
    else:
        with tempfile.TemporaryDirectory() as scratch:
            file = _model_file(model or DEFAULT_MODEL, Path(scratch))
            detector = Detector(file, threshold=_THRESHOLD, device=device, precision=precision)
        cases, threshold = (
            collect.detected_cases(dataset, detector, renamed),
            detector.card.threshold,
        )
    with progress_bar() as bar:
        scoring = Scoring(list(bar.track(cases, len(dataset.items), description="images")))
    figures = scoring.figures(group, threshold)

    if as_json:
        say(json.dumps(asdict(figures), indent=2))
    else:
        for table in tables(figures):
            say_table(table)
    if report:
        title = f"{Path(predictions or model or DEFAULT_MODEL).name} on {data.resolve().name}"
        page = make_report(title, scoring, figures)
        write_atomically(report, page.encode(errors="backslashreplace"))


def _model_file(model: str, scratch: Path) -> str | Path:
    """A run's folder is exported, so that what is scored is what would be used."""
    if model in shipped_models() or not Path(model).is_dir():
        return model
    with extra("train"):
        from dronespot.training.export import export
        from dronespot.training.run_folder import RunFolder
    return export(RunFolder.open(Path(model)), scratch).path

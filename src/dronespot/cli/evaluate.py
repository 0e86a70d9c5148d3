"""`dronespot evaluate`"""

import json
import tempfile
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dronespot.cli import options
from dronespot.cli.console import extra, progress_bar, say, say_table
from dronespot.cli.labels import LabelOffset, offsets, show_warnings
from dronespot.core.atomic import require_replaceable, write_atomically
from dronespot.core.errors import UsageError
from dronespot.core.model_file import DEFAULT_MODEL, ModelFile, shipped_models
from dronespot.datasets import check
from dronespot.datasets.recognise import UNLABELLED
from dronespot.evaluation import collect
from dronespot.evaluation.false_tracks import false_tracks
from dronespot.evaluation.groups import grouping
from dronespot.evaluation.metrics import Scoring
from dronespot.evaluation.report import SIGNATURE, false_track_report
from dronespot.evaluation.report import report as make_report
from dronespot.evaluation.tables import false_track_tables, tables
from dronespot.pipeline.detector import Detector

_THRESHOLD = 0.001


def evaluate(
    data: Annotated[Path, Argument(help="A labelled dataset, or video without drones.")],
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
    label_offset: LabelOffset = None,
    device: options.Device = "cpu",
    precision: options.Precision = None,
    as_json: options.AsJson = False,
) -> None:
    if model and predictions:
        raise UsageError("give --model or --predictions, not both")
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{report}: the report's name must end in .html")
    if report:
        require_replaceable(report, SIGNATURE)
    whole = collect.open_scored(data, layout, offsets(label_offset))
    dataset, renamed = collect.scored_part(whole, split), options.pairs(rename)
    group = grouping(groups, dataset.items) if groups else None
    warnings = whole.problems if whole.layout == UNLABELLED else check.warnings(whole)
    show_warnings(warnings)

    if predictions:
        drone_free = collect.is_drone_free(dataset, ["drone"], renamed)
        cases, threshold = collect.predicted_cases(dataset, predictions, rename=renamed), 0.0
    else:
        with tempfile.TemporaryDirectory() as scratch:
            file = _model_file(model or DEFAULT_MODEL, Path(scratch))
            card = ModelFile.open(file).card
            drone_free = collect.is_drone_free(dataset, card.classes, renamed)
            # AP needs even the faintest boxes; false tracks are those that `detect` would report.
            least = None if drone_free else _THRESHOLD
            detector = Detector(file, threshold=least, device=device, precision=precision)
        cases, threshold = collect.detected_cases(dataset, detector, renamed), card.threshold

    title = f"{Path(predictions or model or DEFAULT_MODEL).name} on {data.resolve().name}"
    with progress_bar() as bar:
        counted = bar.track(cases, len(dataset.items), description="images")
        if drone_free:
            rates, tracks = false_tracks(counted)
            content, rows = asdict(rates), false_track_tables(rates)
            page = partial(false_track_report, title, rates, tracks)
        else:
            scoring = Scoring(list(counted))
            figures = scoring.figures(group, threshold)
            content, rows = asdict(figures), tables(figures)
            page = partial(make_report, title, scoring, figures)

    if as_json:
        say(json.dumps(content | {"warnings": list(map(str, warnings))}, indent=2))
    else:
        for table in rows:
            say_table(table)
    if report:
        write_atomically(report, page(warnings).encode(errors="backslashreplace"))


def _model_file(model: str, scratch: Path) -> str | Path:
    """A run's folder is exported, so that what is scored is what would be used."""
    if model in shipped_models() or not Path(model).is_dir():
        return model
    with extra("train"):
        from dronespot.training.export import export
        from dronespot.training.run_folder import RunFolder
    return export(RunFolder.open(Path(model)), scratch).path

"""`dronespot detect`"""

from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from dronespot.cli import options
from dronespot.cli.console import complain, messages, printable, progress_bar, say
from dronespot.cli.signals import Stop
from dronespot.core.errors import InputError, UsageError
from dronespot.core.model_file import DEFAULT_MODEL
from dronespot.pipeline import writers
from dronespot.pipeline.batch import Event, Finished, Started, detect_all
from dronespot.pipeline.detector import Detector
from dronespot.pipeline.line_file import STANDARD_OUTPUT
from dronespot.pipeline.sources import find_sources
from dronespot.pipeline.summary import Summary, describe_skipped


def detect(
    paths: Annotated[
        list[str], Argument(metavar="SOURCE...", help="Pictures, videos, or folders of them.")
    ],
    jsonl: Annotated[
        str | None, Option(metavar="FILE|-", help="Write a JSON line for each picture or frame.")
    ] = None,
    csv: Annotated[
        str | None, Option(metavar="FILE|-", help="Write a CSV row for each detection.")
    ] = None,
    coco: Annotated[Path | None, Option(metavar="FILE", help="Write COCO results.")] = None,
    coco_ids: Annotated[
        Path | None, Option(metavar="FILE", help="COCO labels, whose ids --coco then uses.")
    ] = None,
    yolo: Annotated[Path | None, Option(metavar="DIR", help="Write YOLO label files.")] = None,
    mot: Annotated[Path | None, Option(metavar="DIR", help="Write MOTChallenge tracks.")] = None,
    save: Annotated[
        Path | None, Option(metavar="DIR", help="Write copies with the drones drawn in.")
    ] = None,
    threshold: Annotated[
        float | None,
        Option(metavar="T", help="The lowest score to report.", show_default="the model's"),
    ] = None,
    model: options.Model = DEFAULT_MODEL,
    device: options.Device = "cpu",
    precision: options.Precision = None,
    full_scan: Annotated[
        bool, Option("--full-scan", help="Scan every frame of large video too.")
    ] = False,
    look_alikes: Annotated[
        bool, Option("--look-alikes", help="Report birds, airplanes and helicopters too.")
    ] = False,
) -> None:
    if save and save.exists() and not save.is_dir():
        raise UsageError(f"{save}: --save takes a folder, and this is a file")
    detector = Detector(
        model,
        threshold=threshold,
        device=device,
        precision=precision,
        full_scan=full_scan,
        look_alikes=look_alikes,
    )
    sources, problems, skipped = find_sources(paths, save)
    for problem in problems:
        complain(problem)
    if skipped:
        messages.print(printable(describe_skipped(skipped)))
    if not sources:
        raise Exit(1)

    files = [Path(target) for target in (jsonl, csv, coco) if target]
    inputs = [Path(path) for path in (*(s.path for s in sources), coco_ids, model) if path]
    writers.refuse_to_overwrite(files, inputs)

    summary, classes = Summary(len(sources), detector.card.look_alikes), detector.labels
    with Stop() as stop, ExitStack() as stack:
        # Those that may refuse come first, before any file is opened.
        outputs: list[writers.Writer] = [
            *([writers.CocoWriter(coco, classes, sources, coco_ids)] if coco else []),
            *([writers.YoloWriter(yolo, classes)] if yolo else []),
            *([writers.MotWriter(mot)] if mot else []),
            *([writers.JsonlWriter(jsonl)] if jsonl else []),
            *([writers.CsvWriter(csv)] if csv else []),
            summary,
        ]
        for output in outputs:
            stack.callback(output.close)
        events = stack.enter_context(closing(detect_all(detector, sources, save)))
        _follow(stop.interrupting(events), outputs, summary)

    for line in summary.lines():
        (messages.print if STANDARD_OUTPUT in (jsonl, csv) else say)(printable(line))
    if save and save.is_dir():
        messages.print(f"Annotated copies are in {printable(save)}")
    stop.exit_if_asked()
    raise Exit(1 if problems or summary.unfinished else 0)


def _follow(events: Iterable[Event], outputs: list[writers.Writer], summary: Summary) -> None:
    """Show and record the events."""
    files = summary.unfinished
    with progress_bar() as bar:
        all_files = bar.add_task("files", total=files, visible=files > 1)
        frames = bar.add_task("frames", total=None, visible=False)
        for event in events:
            if isinstance(event, InputError):
                complain(event)
            elif isinstance(event, Finished):
                summary.finish(event.source)
            elif isinstance(event, Started):
                source, name = event.source, printable(event.source.name.name)
                bar.advance(all_files)
                bar.remove_task(frames)
                frames = bar.add_task(name, total=event.frame_count, visible=source.is_video)
            else:
                for output in outputs:
                    output.write(source, event)
                bar.advance(frames)

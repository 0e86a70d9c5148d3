"""`dronespot detect`"""

from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from dronespot.cli.console import complain, messages, printable, progress_bar, say
from dronespot.cli.signals import Stop
from dronespot.core.errors import InputError, UsageError
from dronespot.core.model_file import DEFAULT_MODEL
from dronespot.pipeline.batch import Event, Started, detect_all
from dronespot.pipeline.detector import Detector
from dronespot.pipeline.jsonl import STANDARD_OUTPUT, JsonlWriter
from dronespot.pipeline.sources import find_sources
from dronespot.pipeline.summary import Summary


def detect(
    paths: Annotated[
        list[str], Argument(metavar="SOURCE...", help="Pictures, videos, or folders of them.")
    ],
    jsonl: Annotated[
        str | None, Option(metavar="FILE|-", help="Write a JSON line for each picture or frame.")
    ] = None,
    save: Annotated[
        Path | None, Option(metavar="DIR", help="Write copies with the drones drawn in.")
    ] = None,
    threshold: Annotated[
        float | None,
        Option(metavar="T", help="The lowest score to report.", show_default="the model's"),
    ] = None,
    model: Annotated[
        str, Option(metavar="NAME|FILE", help="A shipped model or an exported file.")
    ] = DEFAULT_MODEL,
    device: Annotated[str, Option(metavar="cpu|cuda", help="Where the model runs.")] = "cpu",
    precision: Annotated[
        Literal["int8", "float"] | None,
        Option(help="The model's arithmetic.", show_default="int8 on cpu, float on cuda"),
    ] = None,
    full_scan: Annotated[
        bool, Option("--full-scan", help="On video, verify every candidate in every frame.")
    ] = False,
) -> None:
    """Find drones in pictures, and track them in video."""
    if save and save.exists() and not save.is_dir():
        raise UsageError(f"{save}: --save takes a folder, and this is a file")
    detector = Detector(
        model, threshold=threshold, device=device, precision=precision, full_scan=full_scan
    )
    sources, problems = find_sources(paths, save)
    for problem in problems:
        complain(problem)
    if not sources:
        raise Exit(1)

    summary = Summary()
    with Stop() as stop, ExitStack() as stack:
        writer = stack.enter_context(closing(JsonlWriter(jsonl, sources))) if jsonl else None
        events = stack.enter_context(closing(detect_all(detector, sources, save)))
        failures = _follow(stop.interrupting(events), len(sources), summary, writer)

    for line in summary.lines():
        (messages.print if jsonl == STANDARD_OUTPUT else say)(printable(line))
    if save and save.is_dir():
        messages.print(f"Annotated copies are in {printable(save)}")
    stop.exit_if_asked()
    raise Exit(1 if problems or failures else 0)


def _follow(
    events: Iterable[Event], files: int, summary: Summary, writer: JsonlWriter | None
) -> int:
    """Show and record the events, and count the files that failed."""
    failures, is_video = 0, False
    with progress_bar() as bar:
        all_files = bar.add_task("files", total=files, visible=files > 1)
        frames = bar.add_task("frames", total=None, visible=False)
        for event in events:
            if isinstance(event, InputError):
                complain(event)
                failures += 1
            elif isinstance(event, Started):
                is_video, name = event.is_video, printable(Path(event.source).name)
                bar.advance(all_files)
                bar.remove_task(frames)
                frames = bar.add_task(name, total=event.frame_count, visible=is_video)
            else:
                if writer:
                    writer.write(event)
                (summary.add_frame if is_video else summary.add_image)(event)
                bar.advance(frames)
    return failures

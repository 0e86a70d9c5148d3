"""Many files through one detector."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from dronespot.core.arrays import Pixels
from dronespot.core.errors import InputError, OutputError, cause
from dronespot.media.images import read_image
from dronespot.media.video import VideoReader
from dronespot.pipeline.annotated import save_image, saving_video
from dronespot.pipeline.detector import Detector
from dronespot.pipeline.prefetch import prefetch
from dronespot.pipeline.result import Result
from dronespot.pipeline.sources import Source


@dataclass(frozen=True)
class Started:
    """Comes before a file's results."""

    source: Source
    frame_count: int | None


@dataclass(frozen=True)
class Finished:
    """Comes after a file's results, if all of it was searched."""

    source: Source


Event = Started | Result | Finished | InputError


def detect_all(
    detector: Detector, sources: Iterable[Source], save: Path | None = None
) -> Generator[Event, None, None]:
    """Every file's results in order. A bad file yields its error, and the rest go on.

    Closing this early finishes the annotated video that is being written.
    """
    for is_video, group in groupby(sources, lambda source: source.is_video):
        if is_video:
            for source in group:
                yield from _contained(source, _video(detector, source, save))
        else:
            yield from _images(detector, list(group), save)


def _contained(source: Source, events: Iterator[Event]) -> Iterator[Event]:
    """Whatever goes wrong with one file costs only that file, unless it is the output."""
    try:
        yield from events
    except OutputError:
        raise
    except InputError as error:
        yield error
    except Exception as error:  # no memory, say, for which each library has an error of its own
        yield InputError(f"{source.path}: {cause(error)}")
    else:
        yield Finished(source)


def _video(detector: Detector, source: Source, save: Path | None) -> Iterator[Event]:
    with ExitStack() as stack:
        video = stack.enter_context(VideoReader(source.path))
        yield Started(source, video.frame_count)
        write = save and stack.enter_context(saving_video(save / source.name, video))
        for result, frame in stack.enter_context(closing(detector.track_frames(video))):
            if write:
                write(frame.pixels, result)
            yield result


def _images(detector: Detector, sources: list[Source], save: Path | None) -> Iterator[Event]:
    with closing(prefetch(map(_read, sources), depth=1)) as images:
        for source, pixels in zip(sources, images, strict=True):
            if isinstance(pixels, InputError):
                yield pixels
            else:
                yield from _contained(source, _image(detector, source, pixels, save))


def _image(
    detector: Detector, source: Source, pixels: Pixels, save: Path | None
) -> Iterator[Event]:
    yield Started(source, 1)
    height, width = pixels.shape[:2]
    result = Result.at(detector(pixels), source.path, 0, 0.0, (width, height))
    if save:
        save_image(save / source.name, pixels, result)
    yield result


def _read(source: Source) -> Pixels | InputError:
    try:
        return read_image(source.path)
    except InputError as error:
        return error

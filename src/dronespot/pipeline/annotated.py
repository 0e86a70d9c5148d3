"""Copies of the inputs with the drones drawn in. No existing file is ever replaced."""

import io
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from PIL import Image

from dronespot.core.arrays import Pixels
from dronespot.core.atomic import numbered, write_atomically, writing
from dronespot.media.drawing import annotate
from dronespot.media.sheets import as_jpeg
from dronespot.media.video import VideoReader
from dronespot.media.video_writer import VideoWriter
from dronespot.pipeline.result import Result

_JPEG_SUFFIXES = (".jpg", ".jpeg")


def save_image(path: Path, pixels: Pixels, result: Result) -> None:
    """A JPEG stays one; anything else becomes a PNG."""
    drawn, encoded = annotate(pixels, result), io.BytesIO()
    if path.suffix.lower() in _JPEG_SUFFIXES:
        encoded.write(as_jpeg(drawn))
    else:
        Image.fromarray(drawn).save(encoded, "PNG", compress_level=3)
        path = path if path.suffix.lower() == ".png" else path.with_suffix(".png")
    with _claimed(path) as free:
        write_atomically(free, encoded.getvalue())


@contextmanager
def saving_video(path: Path, video: VideoReader) -> Iterator[Callable[[Pixels, Result], None]]:
    with _claimed(path.with_suffix(".mp4")) as free, closing(VideoWriter(free, video.rate)) as copy:
        yield lambda pixels, result: copy.write(
            annotate(pixels, result), result.time, video.pixel_aspect
        )


@contextmanager
def _claimed(path: Path) -> Iterator[Path]:
    """Creates `name`, or else `name-2` and so on; and removes it if nothing gets written."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        for free in map(path.with_stem, numbered(path.stem)):
            try:
                free.touch(exist_ok=False)
                break
            except FileExistsError:
                continue
    try:
        yield free
    finally:
        if free.exists() and not free.stat().st_size:
            free.unlink()

"""RGB frames with their times to an H.264 file that browsers play."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from dronespot.core.arrays import Pixels
from dronespot.core.errors import OutputError, cause
from dronespot.core.processor import usable_cores

FRAGMENTED = {"movflags": "hybrid_fragmented", "frag_duration": "1000000", "flush_packets": "1"}
"""MP4 in one-second fragments, which plays even if the file is never closed."""

QUICK = {"preset": "ultrafast", "crf": "23", "deblock": "0:0"}
"""Settings of x264 with which encoding takes no longer than detecting."""

LIKE_A_CAMERA = {"preset": "superfast", "crf": "21", "bf": "0"}
"""High profile, which is smaller, and as much work to decode as a camera's stream."""

_TICK = Fraction(1, 90_000)
_BT709 = 1  # FFmpeg's code for these primaries, this transfer curve and this matrix


class VideoWriter:
    def __init__(
        self, path: str | os.PathLike[str], rate: Fraction, encoder: dict[str, str] = QUICK
    ) -> None:
        self._path = Path(path)
        self._whole_bytes = 0
        self._reformatter = VideoReformatter()
        self._last_tick = -1
        with self._reporting():
            self._container = av.open(f"file:{os.fspath(path)}", "w", "mp4", options=FRAGMENTED)
            self._stream = self._container.add_stream("libx264", rate, encoder)
        codec = self._stream.codec_context
        codec.pix_fmt = "yuv420p"
        codec.thread_type, codec.thread_count = "FRAME", usable_cores()
        codec.time_base = _TICK
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = ColorRange.MPEG

    def write(self, pixels: Pixels, time: float, pixel_aspect: Fraction = Fraction(1)) -> None:
        """The first frame sets the size and the pixel aspect. Later ones are scaled to it."""
        codec = self._stream.codec_context
        height, width = pixels.shape[:2]
        if height % 2 or width % 2:  # browsers need 4:2:0, and that needs even sides
            pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
        if self._last_tick < 0:
            codec.height, codec.width = pixels.shape[:2]
            codec.sample_aspect_ratio = pixel_aspect
        frame = self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), "rgb24"),
            codec.width,
            codec.height,
            "yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        frame.pts = self._last_tick = max(round(time / _TICK), self._last_tick + 1)
        frame.time_base = _TICK
        with self._reporting():
            self._container.mux(self._stream.encode(frame))
            self._whole_bytes = self._path.stat().st_size if self._path.exists() else 0

    def close(self) -> None:
        with self._reporting(), self._container:
            if self._last_tick >= 0:
                self._container.mux(self._stream.encode(None))

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, OSError) as error:
            with suppress(OSError):  # take back the fragment that a full disk cut short
                os.truncate(self._path, self._whole_bytes)
            raise OutputError(f"{self._path}: {cause(error)}") from error

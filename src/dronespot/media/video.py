"""A video file to upright RGB frames with their real times."""

import os
from collections.abc import Container, Iterator
from dataclasses import dataclass
from fractions import Fraction
from types import TracebackType

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from dronespot.core.arrays import Pixels
from dronespot.core.errors import InputError, cause
from dronespot.media.containers import open_file
from dronespot.media.images import check_size

VIDEO_SUFFIXES = frozenset(
    ".264 .265 .3gp .avi .flv .gif .h264 .h265 .hevc .m2ts .m4v .mjpeg .mjpg .mkv .mov .mp4"  # noqa: SIM905
    " .mpeg .mpg .mts .mxf .ogv .ts .webm .wmv".split()
)


@dataclass(frozen=True)
class Frame:
    pixels: Pixels
    time: float
    """Seconds since the first frame."""


def upright_rgb(frame: av.VideoFrame, reformatter: VideoReformatter) -> Pixels:
    rgb = reformatter.reformat(frame, format="rgb24", threads=1).to_ndarray()
    return np.ascontiguousarray(np.rot90(rgb, round(frame.rotation / 90)), np.uint8)


class _Timeline:
    """Times that start at 0 and always rise, whatever the timestamps do."""

    def __init__(self, period: float) -> None:
        self._period, self._time = period, -period
        self._origin: float | None = None

    def next(self, stamp: float | None) -> float:
        if stamp is None:
            self._time += self._period
        elif self._origin is None or stamp - self._origin < self._time - 3 * self._period:
            self._time += self._period  # the first stamp, or a clock that was set back
            self._origin = stamp - self._time
        else:  # a repeated or swapped stamp must not shift all later ones
            self._time = max(stamp - self._origin, self._time + 1e-4)
        return self._time


class VideoReader:
    """Iterates over a file's frames. Damage is raised after every frame that could be read."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.source = os.fspath(path)
        try:
            self._container = open_file(self.source)
        except av.FFmpegError as error:
            raise InputError(f"{path}: cannot be opened as video ({cause(error)})") from error
        try:
            self._stream = self._moving_picture()
        except InputError as error:
            self._container.close()
            raise InputError(f"{path}: {error}") from error
        # On several threads FFmpeg now and then misses damage, and drops a cut file's last frames.
        self._stream.thread_count = 1
        self.rate = self._stream.guessed_rate or Fraction(25)
        self.frame_count = self._stream.frames or None
        """As the header states it, if it does."""

    def __enter__(self) -> "VideoReader":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._container.close()

    def __iter__(self) -> Iterator[Frame]:
        return (frame for _, frame in self.frames())

    def frames(self, wanted: Container[int] | None = None) -> Iterator[tuple[int, Frame]]:
        """Frames with their numbers. Those not `wanted` are decoded, but not converted."""
        reformatter = VideoReformatter()
        timeline = _Timeline(1 / float(self.rate))
        in_decode_order = self._container.format.name == "avi"  # which stores no other times
        tick = self._stream.time_base or 1 / self.rate
        for index, frame in enumerate(self._decode()):
            ticks = frame.dts if in_decode_order else frame.pts
            time = timeline.next(None if ticks is None else float(ticks * tick))
            if wanted is not None and index not in wanted:
                continue
            yield index, Frame(upright_rgb(frame, reformatter), time)

    def count(self) -> int:
        """The number of frames, from the packets alone. It uses up the reader."""
        try:
            packets = self._container.demux(self._stream)
            return sum(packet.size > 0 and not packet.is_discard for packet in packets)
        except av.FFmpegError as error:
            raise InputError(f"{self.source}: {cause(error)}") from error

    def _moving_picture(self) -> av.VideoStream:
        for stream in self._container.streams.video:
            if stream.codec_context and not stream.disposition & av.stream.Disposition.attached_pic:
                check_size(stream.width, stream.height)
                return stream
        raise InputError("holds no video that can be decoded")

    def _decode(self) -> Iterator[av.VideoFrame]:
        damaged = packets = frames = 0
        end = 0.0  # of all streams: sound may outlast the picture
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
                if packet.stream is not self._stream:
                    continue
                packets += packet.size > 0
                try:
                    decoded = self._stream.decode(packet)
                except av.FFmpegError:
                    decoded, damaged = [], damaged + 1
                damaged += packet.is_corrupt or any(frame.is_corrupt for frame in decoded)
                frames += len(decoded)
                yield from decoded
        except av.FFmpegError as error:
            raise InputError(
                f"{self.source}: unreadable after {frames} frames ({cause(error)})"
            ) from error

        if self._is_cut_short(packets, end):
            raise InputError(f"{self.source}: cut short after {frames} frames")
        if damaged:
            raise InputError(f"{self.source}: damaged; {frames} frames were read, some in part")
        if not frames:
            raise InputError(f"{self.source}: holds no frames")

    def _is_cut_short(self, packets: int, end: float) -> bool:
        """Demuxers take a file's end for the video's, so compare with what the header promised."""
        if self.frame_count and packets >= self.frame_count:
            return False
        promised = (self._container.duration or 0) / av.time_base
        return end > 0 and promised - end > max(0.1, 2 / float(self.rate))

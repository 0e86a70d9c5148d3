"""Clips made of a camera's own packets, which begin before they were asked for."""

import logging
from collections import deque
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av

from dronespot.core.errors import cause
from dronespot.live.config import EventConfig
from dronespot.media.video_writer import FRAGMENTED

_MAX_BUFFER_BYTES = 64 * 2**20
_TICK = Fraction(1, 90_000)

log = logging.getLogger(__name__)


class _Packet(NamedTuple):
    data: bytes
    time: float
    delay: float
    """From decoding it to showing it."""
    is_keyframe: bool


class Recorder:
    """The camera's thread calls `add` and `reset`; any other may set `wanted`."""

    def __init__(self, config: EventConfig) -> None:
        self.wanted: Path | None = None
        """The clip to write, or None to end it."""
        self._config = config
        self._groups: deque[list[_Packet]] = deque()  # each begins with a keyframe
        self._bytes = 0
        self._begun: Path | None = None
        self._clip: av.container.OutputContainer | None = None
        self._start = 0.0

    def add(self, packet: "av.Packet[av.VideoStream]", time: float, stream: av.VideoStream) -> None:
        if stream.codec_context.name == "rawvideo":
            return  # which would need encoding
        late = (packet.pts - packet.dts) * packet.time_base if packet.pts and packet.dts else 0
        kept = _Packet(bytes(packet), time, max(0, float(late)), packet.is_keyframe)
        self._buffer(kept)
        wanted = self.wanted
        try:
            if wanted != self._begun or time - self._start > self._config.clip_length:
                self._close()
            if self._clip:
                self._write(self._clip, kept)
            elif wanted and wanted != self._begun and self._groups:
                self._open(wanted, stream)
        except (av.FFmpegError, OSError, ValueError) as error:
            log.warning("%s: %s", wanted, cause(error))
            self._close()

    def reset(self) -> None:
        """The connection ended. Its packets do not fit the next one's."""
        self._close()
        self._groups.clear()
        self._bytes = 0

    def _buffer(self, packet: _Packet) -> None:
        groups = self._groups
        if packet.is_keyframe:
            groups.append([])
        if groups:
            groups[-1].append(packet)
            self._bytes += len(packet.data)
        oldest_needed = packet.time - self._config.clip_before
        while self._bytes > _MAX_BUFFER_BYTES or (
            len(groups) > 1 and groups[1][0].time <= oldest_needed
        ):
            self._bytes -= sum(len(old.data) for old in groups.popleft())

    def _open(self, path: Path, stream: av.VideoStream) -> None:
        self._begun, self._start = path, self._groups[0][0].time
        self._clip = clip = av.open(f"file:{path}", "w", "mp4", options=FRAGMENTED)
        clip.add_stream_from_template(stream, opaque=True).time_base = _TICK
        for group in self._groups:
            for packet in group:
                self._write(clip, packet)

    def _write(self, clip: av.container.OutputContainer, kept: _Packet) -> None:
        packet = av.Packet(kept.data)
        packet.stream, packet.time_base, packet.is_keyframe = (
            clip.streams[0],
            _TICK,
            kept.is_keyframe,
        )
        packet.dts = round((kept.time - self._start) / _TICK)
        packet.pts = packet.dts + round(kept.delay / _TICK)
        clip.mux(packet)

    def _close(self) -> None:
        clip, self._clip = self._clip, None
        if clip:
            with suppress(av.FFmpegError, OSError):  # the fragments so far play without the end
                clip.close()

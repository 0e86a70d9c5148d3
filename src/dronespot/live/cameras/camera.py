"""One camera's thread: it connects, reconnects, and keeps only the newest frame."""

import threading
import time
from contextlib import suppress
from typing import NamedTuple

import av

from dronespot.core.errors import InputError
from dronespot.live.addresses import network_cause
from dronespot.live.cameras.clock import StreamClock
from dronespot.live.cameras.connect import connect
from dronespot.live.cameras.stream import SILENCE, Stream
from dronespot.live.config import CameraConfig
from dronespot.live.recorder import Recorder
from dronespot.media.images import check_size

_RETRY = 2.0  # seconds


class Arrival(NamedTuple):
    frame: av.VideoFrame
    time: float
    """When it was taken, on the steady clock."""
    arrived: float


class Camera:
    def __init__(self, config: CameraConfig, recorder: Recorder, wake: threading.Event) -> None:
        self.config, self.recorder = config, recorder
        self.dropped = 0
        self.last_frame = time.monotonic()
        self.failure = ""
        """Why the last connection ended, until the next gives a frame. It holds no address."""
        self._wake, self._stopping = wake, threading.Event()
        self._newest: Arrival | None = None
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._run, name=f"camera {config.slug}", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()

    def join(self) -> None:
        self._thread.join(2 * SILENCE)

    def take(self) -> Arrival | None:
        with self._lock:
            newest, self._newest = self._newest, None
        return newest

    def _run(self) -> None:
        is_file = self.config.is_file
        while not self._stopping.is_set():
            try:
                with connect(self.config) as stream:
                    self._read(stream)
                if is_file and self.config.loop:
                    continue
                self.failure = "the file ended" if is_file else "the stream ended"
                if is_file:
                    return
            except Exception as error:  # whatever it is, the camera is tried again
                self.failure = _in_words(error)
            finally:
                self.recorder.reset()
            self._stopping.wait(_RETRY)

    def _read(self, source: Stream) -> None:
        container = source.container
        if not container.streams.video or not container.streams.video[0].codec_context:
            raise InputError("it sends no video that can be decoded")
        stream, clock, skipping = container.streams.video[0], StreamClock(), False
        check_size(stream.width, stream.height)
        stamped = source.timing != "unstamped"
        self.last_frame = time.monotonic()
        for packet in container.demux(stream):
            stamp = (
                float(packet.dts * packet.time_base) if stamped and packet.dts is not None else None
            )
            taken = clock.time(stamp, time.monotonic())
            if source.timing == "recorded":
                pause = (
                    1 / (stream.guessed_rate or 25) if stamp is None else taken - time.monotonic()
                )
                self._stopping.wait(float(pause))
            if self._stopping.is_set():
                return
            if time.monotonic() - self.last_frame > 4 * SILENCE:
                raise InputError("it sends nothing that can be decoded")
            if packet.size:
                self.recorder.add(packet, taken, stream)
            # When decoding cannot keep up, waiting for a keyframe keeps the delay bounded.
            skipping = (skipping or clock.fell_behind) and not packet.is_keyframe
            if skipping:
                self.dropped += 1
            else:
                self._decode(stream, packet, taken)

    def _decode(
        self, stream: av.VideoStream, packet: "av.Packet[av.VideoStream]", taken: float
    ) -> None:
        arrived = time.monotonic()
        with suppress(av.InvalidDataError):  # a damaged packet; the next may be whole
            for frame in stream.decode(packet):
                with self._lock:
                    self.dropped += self._newest is not None
                    self._newest = Arrival(frame, taken, arrived)
                self.last_frame, self.failure = arrived, ""
                self._wake.set()


def _in_words(error: Exception) -> str:
    """Only our own messages are sure to hold no address."""
    if isinstance(error, av.ExitError):
        return "no answer"
    return str(error) if isinstance(error, InputError) else network_cause(error)

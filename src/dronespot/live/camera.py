"""One camera's thread: it connects, reconnects, and keeps only the newest frame."""

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import av

from dronespot.core.errors import InputError, cause
from dronespot.live.clock import StreamClock
from dronespot.live.config import CameraConfig
from dronespot.live.recorder import Recorder
from dronespot.media.containers import open_file, open_input
from dronespot.media.images import check_size

SILENCE = 5.0
"""Seconds without a frame after which a camera is offline."""

_RETRY = 2.0  # seconds
_NETWORK = "rtsp,rtsps,rtp,srtp,tcp,udp,tls,http,https,crypto"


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
        self._is_device = config.url.startswith("/dev/video")
        self._is_file = "://" not in config.url and not self._is_device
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
        while not self._stopping.is_set():
            try:
                with self._open() as container:
                    self._read(container)
                if self._is_file and self.config.loop:
                    continue
                self.failure = "the file ended" if self._is_file else "the stream ended"
                if self._is_file:
                    return
            except av.ExitError:
                self.failure = "no answer"
            except (av.FFmpegError, OSError, ValueError) as error:
                self.failure = cause(error)
            finally:
                self.recorder.reset()
            self._stopping.wait(_RETRY)

    def _open(self) -> av.container.InputContainer:
        url = self.config.url
        if self._is_device:
            return av.open(url, format="v4l2", timeout=SILENCE)
        if self._is_file:
            return open_file(Path(url))
        options = {
            "protocol_whitelist": _NETWORK,
            "rtsp_transport": self.config.transport,
            "allowed_media_types": "video",
            "analyzeduration": "500000",  # microseconds, during which frames would pile up
        }
        return open_input(url, options, timeout=(2 * SILENCE, SILENCE))

    def _read(self, container: av.container.InputContainer) -> None:
        if not container.streams.video or not container.streams.video[0].codec_context:
            raise InputError("it sends no video that can be decoded")
        stream, clock, skipping = container.streams.video[0], StreamClock(), False
        check_size(stream.width, stream.height)
        # MJPEG over HTTP has no timestamps, and FFmpeg makes some up.
        stamped = self._is_file or stream.codec_context.name != "mjpeg"
        self.last_frame = time.monotonic()
        for packet in container.demux(stream):
            stamp = (
                float(packet.dts * packet.time_base) if stamped and packet.dts is not None else None
            )
            taken = clock.time(stamp, time.monotonic())
            if self._is_file:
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

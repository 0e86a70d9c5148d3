"""The library's front door."""

import os
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from dronespot.core.arrays import Pixels
from dronespot.core.card import Card
from dronespot.core.detections import Detections
from dronespot.core.errors import UsageError
from dronespot.core.model_file import DEFAULT_MODEL, Precision
from dronespot.inference.model import Model
from dronespot.media.images import Picture, as_pixels
from dronespot.media.resample import Pyramid
from dronespot.media.video import VideoReader
from dronespot.pipeline.frame_tracker import FrameTracker, PreparedFrame
from dronespot.pipeline.prefetch import prefetch
from dronespot.pipeline.result import Result
from dronespot.tracking.lookout import Lookout

# Weak candidates in a still. In a cluttered one, more only give the verifier more chances to err.
_CONSIDERED = 32


class Detector:
    """Finds drones in pictures, and tracks them in video.

    Args:
        model: A shipped model's name, or a file from `dronespot export`.
        threshold: The lowest score to report, from 0 to 1; by default the model's own.
            It changes nothing else: tracks and scores are the same at any threshold.
        device: `cpu`, `cpu-onnxruntime`, or `cuda` with the extra of that name.
        precision: `int8` or `float`; by default whichever suits the device.
        full_scan: Scan every frame of a video. By default, frames of over a megapixel are
            scanned every 0.1 s, and between scans only the tracks are followed.
        look_alikes: Report birds, airplanes and helicopters too, under those labels.
    """

    def __init__(
        self,
        model: str | Path = DEFAULT_MODEL,
        *,
        threshold: float | None = None,
        device: str = "cpu",
        precision: Precision | None = None,
        full_scan: bool = False,
        look_alikes: bool = False,
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise UsageError(f"the threshold must be from 0 to 1, got {threshold}")
        if precision not in (None, "int8", "float"):
            raise UsageError(f"the precision must be int8 or float, got {precision!r}")
        self._model = Model(model, device, precision, look_alikes)
        self._full_scan = full_scan
        self.threshold = self.card.threshold if threshold is None else threshold

    @property
    def card(self) -> Card:
        return self._model.card

    @property
    def labels(self) -> tuple[str, ...]:
        """Every label that its results can have."""
        return self._model.labels

    def __call__(self, picture: Picture) -> Detections:
        """The drones in a file, a PIL image or a uint8 RGB array, best first."""
        frame = Pyramid(as_pixels(picture))
        found = self._model.distinct(
            self._model.examine(frame, self._model.scan(frame, _CONSIDERED))
        )
        return found[found.scores >= self.threshold].plain()

    def tracker(self, field_of_view: float | None = None) -> FrameTracker:
        """A tracker for frames from your own code. Use one for each camera.

        Given the camera's horizontal field of view in degrees, its results are `Bearings`.
        """
        lookout = None if field_of_view is None else Lookout(field_of_view, self.threshold)
        return FrameTracker(self._model, self.threshold, self._full_scan, lookout)

    def track(self, path: str | os.PathLike[str]) -> Generator[Result, None, None]:
        """A result for every frame of a video. A damaged file raises after its last good frame."""
        with VideoReader(path) as video, closing(self.track_frames(video)) as frames:
            for result, _ in frames:
                yield result

    def track_frames(self, video: VideoReader) -> Generator[tuple[Result, Pixels], None, None]:
        """Like `track`, with each frame's pixels. Close this before the video."""
        tracker = self.tracker()
        with closing(prefetch((f, PreparedFrame.of(f.pixels)) for f in video)) as frames:
            for index, (frame, prepared) in enumerate(frames):
                found = tracker.update(prepared, frame.time)
                size = prepared.pyramid.size
                yield Result.at(found, video.source, index, frame.time, size), frame.pixels

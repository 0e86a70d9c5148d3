"""One camera's visits as stored events, with snapshot, clip and crops."""

import io
import math

from PIL import Image

from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Pixels
from dronespot.core.atomic import write_atomically
from dronespot.core.detections import NO_TRACK, Detections
from dronespot.live.config import EventConfig
from dronespot.live.recorder import Recorder
from dronespot.live.store import MAX_CROPS, Event, Store
from dronespot.media.drawing import annotate
from dronespot.media.sheets import as_jpeg
from dronespot.tracking.lookout import UNKNOWN

_SAVE_EVERY = 1.0  # seconds
_BETTER = 0.03  # a score must rise by this much to be news


class Chronicle:
    """Times given to it are on the steady clock, so a wall clock that jumps bends no duration."""

    def __init__(self, camera: str, store: Store, recorder: Recorder, config: EventConfig) -> None:
        self._camera, self._store, self._recorder, self._config = camera, store, recorder, config
        self.event: Event | None = None
        self._began = self._saved = self._announced = -math.inf
        self._crops = 0

    def begin(self, pixels: Pixels, found: Detections, time: float) -> None:
        cooled = time - self._announced >= self._config.cool_down
        self.event = Event.begin(self._camera, announced=cooled and not self._store.is_muted)
        self._began, self._crops = time, 0
        self._announced = time if self.event.announced else self._announced
        self._recorder.wanted = self._store.clip(self.event.id)
        self._record(self.event, pixels, found, time, "new")

    def go_on(self, pixels: Pixels, found: Detections, time: float) -> None:
        if self.event:
            self.event.last_seen = self.event.start + time - self._began
            if time - self._saved >= _SAVE_EVERY:
                self._record(self.event, pixels, found, time, None)

    def end(self) -> None:
        event, self.event, self._recorder.wanted = self.event, None, None
        if event:
            event.end = event.last_seen
            self._store.save(event, "end")

    def _record(
        self, event: Event, pixels: Pixels, found: Detections, time: float, news: str | None
    ) -> None:
        self._saved = time
        tracked = found[(found.tracks != NO_TRACK) & (found.labels != UNKNOWN)].best_first()
        score = round(float(tracked.scores[0]), 3)
        try:
            if score >= event.score + _BETTER or len(tracked) > event.drones:
                event.score, event.drones = max(score, event.score), max(len(tracked), event.drones)
                news = news or "update"
                write_atomically(self._store.snapshot(event.id), as_jpeg(annotate(pixels, tracked)))
        finally:  # an alert without a picture beats none
            self._store.save(event, news)
        if self._crops < MAX_CROPS:
            write_atomically(
                self._store.crops(event.id)[self._crops], _crop(pixels, tracked.boxes[0])
            )
            self._crops += 1


def _crop(pixels: Pixels, box: Boxes) -> bytes:
    """The object and its surroundings at their own scale, with nothing drawn on them."""
    window = boxes.from_centres(boxes.centres(box), 2 * boxes.sizes(box) + 192)
    x1, y1, x2, y2 = boxes.clip(window, pixels.shape[1], pixels.shape[0]).astype(int)
    encoded = io.BytesIO()
    Image.fromarray(pixels[y1:y2, x1:x2]).save(encoded, "PNG", compress_level=1)
    return encoded.getvalue()

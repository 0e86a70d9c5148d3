"""Boxes, labels and magnified insets, placed so that they hide no drone."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Pixels
from dronespot.core.detections import NO_TRACK, Detections
from dronespot.media.resample import Pyramid

_UNTRACKED = "#ffd21f"
_TRACK_COLOURS = ("#ff5a4d", "#2ee66b", "#ff7be5", "#ff9f1c", "#35e0e0", "#c3a2ff")
_MAX_INSETS = 3
_MIN_ZOOM = 1.5  # a drone that an inset would magnify less gets none


def annotate(pixels: Pixels, found: Detections) -> Pixels:
    """A copy of the picture with the detections drawn on it."""
    if not found:
        return pixels
    canvas = _Canvas(pixels, found.boxes)
    captions = [
        _caption(*row) for row in zip(found.labels, found.scores, found.tracks, strict=True)
    ]
    colours = [_colour(track) for track in found.tracks]
    for frame, caption, colour in zip(canvas.frames, captions, colours, strict=True):
        canvas.outline(frame, colour)
        canvas.label(frame, caption, colour)

    windows = boxes.from_centres(
        boxes.centres(found.boxes), 1.5 * boxes.longest_sides(found.boxes)[:, None] + 12
    )
    small = np.flatnonzero(boxes.longest_sides(windows) * _MIN_ZOOM <= canvas.inset_side)
    best = small[np.argsort(-found.scores[small])][:_MAX_INSETS]
    for index in sorted(best, key=lambda index: found.tracks[index]):  # so that none swap places
        canvas.inset(Pyramid(pixels).square(windows[index], canvas.inset_side), colours[index])
    return np.asarray(canvas.image)


def _caption(label: str, score: float, track: int) -> str:
    return f"{label} {score:.2f}" if track == NO_TRACK else f"{label} #{track} {score:.2f}"


def _colour(track: int) -> str:
    return _UNTRACKED if track == NO_TRACK else _TRACK_COLOURS[(track - 1) % len(_TRACK_COLOURS)]


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


class _Canvas:
    """Remembers what is taken, and puts each label and inset in the first free place."""

    def __init__(self, pixels: Pixels, objects: Boxes) -> None:
        self.image = Image.fromarray(pixels)
        self._pen = ImageDraw.Draw(self.image)
        self._line = max(1, round(min(self.image.size) / 540))
        self._font = _font(max(12, min(self.image.size) // 54))
        self.inset_side = min(self.image.size) // 5
        self.frames = (objects + (3 + self._line) * np.array([-1, -1, 1, 1])).round()
        self._taken = self.frames

    def outline(self, frame: Boxes, colour: str) -> None:
        self._pen.rectangle(frame.tolist(), outline=colour, width=self._line)

    def label(self, frame: Boxes, text: str, colour: str) -> None:
        _, _, right, bottom = self._font.getbbox(text)
        width, height = right + 6, bottom + 3
        x1, y1, x2, y2 = frame
        x = min(max(x1, 0), self.image.width - width)
        places = [(x, y1 - height - 1), (x, y2 + 2), (x2 + 2, y1), (x1 - width - 1, y1)]
        place = self._claim(places, (width, height))
        if place is None and (boxes.sizes(frame) > (width, 6 * height)).all():
            place = np.array([x, max(y1, 0), x + width, max(y1, 0) + height])  # a close-up
        if place is not None:
            self._pen.rectangle(place.tolist(), fill=colour)
            self._pen.text((place[0] + 3, place[1]), text, fill="black", font=self._font)

    def inset(self, magnified: Pixels, colour: str) -> None:
        side, (width, height) = self.inset_side, self.image.size
        steps = [4.0 + (side + 4) * n for n in range(_MAX_INSETS)]
        places = [(x, height - side - step) for x in (width - side - 4.0, 4.0) for step in steps]
        if (place := self._claim(places, (side, side))) is not None:
            self.image.paste(Image.fromarray(magnified), (int(place[0]), int(place[1])))
            self.outline(place, colour)

    def _claim(self, corners: list[tuple[float, float]], size: tuple[float, float]) -> Boxes | None:
        for corner in np.array(corners, float):
            place = np.concatenate([corner, corner + size])
            inside = (place == boxes.clip(place, *self.image.size)).all()
            if inside and not boxes.intersections(place[None], self._taken).any():
                self._taken = np.vstack([self._taken, place])
                return place
        return None

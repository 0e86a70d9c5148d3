"""Boxes, labels and magnified insets, placed so that they hide no drone."""

from functools import cache

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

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
    return canvas.pixels


def _caption(label: str, score: float, track: int) -> str:
    return f"{label} {score:.2f}" if track == NO_TRACK else f"{label} #{track} {score:.2f}"


def _colour(track: int) -> str:
    return _UNTRACKED if track == NO_TRACK else _TRACK_COLOURS[(track - 1) % len(_TRACK_COLOURS)]


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


class _Canvas:
    """Remembers what is taken, and puts each label and inset in the first free place.

    It paints on the array: handing a whole frame to Pillow and back takes longer than scanning it.
    """

    def __init__(self, pixels: Pixels, objects: Boxes) -> None:
        self.pixels = pixels.copy()
        self._size = pixels.shape[1], pixels.shape[0]
        self._line = max(1, round(min(self._size) / 540))
        self._font = _font(max(12, min(self._size) // 54))
        self.inset_side = min(self._size) // 5
        self.frames = (objects + (3 + self._line) * np.array([-1, -1, 1, 1])).round()
        self._taken = self.frames

    def outline(self, frame: Boxes, colour: str) -> None:
        (x1, y1, x2, y2), n = frame, self._line
        for edge in (
            (x1, y1, x2, y1 + n),
            (x1, y2 - n, x2, y2),
            (x1, y1, x1 + n, y2),
            (x2 - n, y1, x2, y2),
        ):
            self._area(np.array(edge))[:] = ImageColor.getrgb(colour)

    def label(self, frame: Boxes, text: str, colour: str) -> None:
        _, _, right, bottom = self._font.getbbox(text)
        width, height = round(right) + 6, round(bottom) + 3
        x1, y1, x2, y2 = frame
        x = min(max(x1, 0), self._size[0] - width)
        places = [(x, y1 - height - 1), (x, y2 + 2), (x2 + 2, y1), (x1 - width - 1, y1)]
        place = self._claim(places, (width, height))
        if place is None and (boxes.sizes(frame) > (width, 6 * height)).all():
            place = np.array([x, max(y1, 0), x + width, max(y1, 0) + height])  # a close-up
        if place is not None:
            area = self._area(place)
            tag = Image.new("RGB", (area.shape[1], area.shape[0]), colour)
            ImageDraw.Draw(tag).text((3, 0), text, fill="black", font=self._font)
            area[:] = np.asarray(tag)

    def inset(self, magnified: Pixels, colour: str) -> None:
        side, (width, height) = self.inset_side, self._size
        steps = [4.0 + (side + 4) * n for n in range(_MAX_INSETS)]
        places = [(x, height - side - step) for x in (width - side - 4.0, 4.0) for step in steps]
        if (place := self._claim(places, (side, side))) is not None:
            self._area(place)[:] = magnified
            self.outline(place, colour)

    def _area(self, place: Boxes) -> Pixels:
        x1, y1, x2, y2 = boxes.clip(place, *self._size).astype(int)
        return self.pixels[y1:y2, x1:x2]

    def _claim(self, corners: list[tuple[float, float]], size: tuple[float, float]) -> Boxes | None:
        for corner in np.array(corners, float):
            place = np.concatenate([corner, corner + size])
            inside = (place == boxes.clip(place, *self._size)).all()
            if inside and not boxes.intersections(place[None], self._taken).any():
                self._taken = np.vstack([self._taken, place])
                return place
        return None

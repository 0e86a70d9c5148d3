"""A loaded model: `scan` proposes boxes anywhere in a frame, `verify` judges given ones."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Floats, Pixels
from dronespot.core.detections import Detections
from dronespot.core.errors import ModelError
from dronespot.core.model_file import ModelFile, Precision
from dronespot.inference.runtime import best_precision, compile_graph
from dronespot.inference.tiles import tiles
from dronespot.media.resample import OUTSIDE, STEP, Pyramid

SCAN_FLOOR = 0.04
"""Below this scan score a place is no candidate."""

MAX_CANDIDATES = 500

_SCAN_WEIGHT = 0.4  # of the scan's score in the geometric mean with the verifier's
_MIN_SIDE = 32  # smaller pictures are padded to this
_BATCH = 16


class Model:
    def __init__(
        self, model: str | Path, device: str = "cpu", precision: Precision | None = None
    ) -> None:
        best = best_precision(device)
        file = ModelFile.open(model)
        self.card, self.precision = file.card, precision or best
        names = ("scan", "verify") if self.card.verify else ("scan",)
        graphs = {name: file.graph(name, self.precision) for name in names}
        try:
            self._graphs = {name: compile_graph(graph, device) for name, graph in graphs.items()}
        except ModelError as error:
            raise ModelError(f"{file.path}: {error}") from error

    def scan(self, frame: Pyramid) -> Detections:
        """Candidates of every size, best first."""
        found = sum(self._scan_levels(frame), Detections.of([], []))
        found = replace(found, boxes=boxes.clip(found.boxes, frame.width, frame.height))
        found = found[boxes.sizes(found.boxes).min(axis=1) >= 1].best_first()[:MAX_CANDIDATES]
        return found[boxes.suppress(found.boxes, found.scores, max_iou=0.5)]

    def verify(self, frame: Pyramid, candidates: Detections) -> Detections:
        """The same candidates, in order, with closer boxes and the verifier's word in the score."""
        rule = self.card.verify
        if rule is None or not candidates:
            return candidates
        windows = rule.windows(candidates.boxes)
        results = []
        for start in range(0, len(windows), _BATCH):
            crops = [frame.square(window, rule.size) for window in windows[start : start + _BATCH]]
            results.append(self._graphs["verify"](np.stack(crops)))
        shares, scores = (np.concatenate(parts) for parts in zip(*results, strict=True))
        refined = np.tile(windows[:, :2], 2) + shares * np.tile(boxes.sizes(windows), 2)
        verdict = self._labelled(refined, scores)
        return replace(
            verdict,
            boxes=boxes.clip(refined, frame.width, frame.height),
            scores=candidates.scores**_SCAN_WEIGHT * verdict.scores ** (1 - _SCAN_WEIGHT),
        )

    def _scan_levels(self, frame: Pyramid) -> Iterator[Detections]:
        largest = self.card.scan.largest
        yield from self._scan_tiles(frame.level(0))
        index, longest, shortest = 1, max(frame.size), min(frame.size)
        while min(longest, 3 * shortest) > largest * STEP ** (index - 1):
            for found in self._scan_tiles(frame.level(index)):
                # What is small here was seen better in the level before.
                found = found[boxes.longest_sides(found.boxes) * STEP > largest / 2]
                yield replace(found, boxes=found.boxes * STEP**index)
            index += 1

    def _scan_tiles(self, pixels: Pixels) -> Iterator[Detections]:
        missing = np.maximum(0, _MIN_SIDE - np.array(pixels.shape[:2]))
        if missing.any():
            padding = ((0, missing[0]), (0, missing[1]), (0, 0))
            pixels = np.pad(pixels, padding, constant_values=OUTSIDE)
        for tile in tiles(pixels.shape[1], pixels.shape[0], self.card.scan.largest):
            part = np.ascontiguousarray(pixels[None, tile.rows, tile.columns])
            corners, scores = self._graphs["scan"](part)
            likely = scores.max(axis=1) > SCAN_FLOOR
            corners = corners[likely] + (tile.columns.start, tile.rows.start) * 2
            centres = boxes.centres(corners)
            home = ((centres >= tile.home[:2]) & (centres <= tile.home[2:])).all(axis=1)
            yield self._labelled(corners, scores[likely])[home]

    def _labelled(self, corners: Boxes, scores: Floats) -> Detections:
        names = np.array(self.card.classes)
        return Detections.of(corners, scores.max(axis=1), names[scores.argmax(axis=1)])


def one_box_each(found: Detections) -> Detections:
    """Drop second boxes on one object and boxes on its parts. Best first."""
    found = found[boxes.sizes(found.boxes).min(axis=1) >= 1]
    return found[boxes.suppress(found.boxes, found.scores, max_iou=0.45, max_coverage=0.8)]

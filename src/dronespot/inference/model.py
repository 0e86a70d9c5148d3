"""A loaded model: `scan` proposes boxes anywhere in a frame, `verify` judges given ones."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Pixels
from dronespot.core.card import Resized
from dronespot.core.detections import Detections
from dronespot.core.errors import ModelError
from dronespot.core.model_file import ModelFile, Precision
from dronespot.inference.candidates import MAX_CANDIDATES, candidates, labelled
from dronespot.inference.runtime import best_precision, compile_graph
from dronespot.inference.tiles import tiles
from dronespot.media.resample import STEP, Pyramid, pad_to, resize_to, round_up

_MIN_SIDE = 32  # smaller pictures are padded to this
_BATCH = 16
_BATCH_STEP = 4  # batches are filled up to a multiple, since each new shape costs milliseconds


class Model:
    def __init__(
        self, model: str | Path, device: str = "cpu", precision: Precision | None = None
    ) -> None:
        best = best_precision(device)
        file = ModelFile.open(model)
        self.card = file.card
        names = ("scan", "verify") if self.card.verify else ("scan",)
        graphs = {name: file.graph(name, precision or best) for name in names}
        try:
            self._graphs = {name: compile_graph(graph, device) for name, graph in graphs.items()}
        except ModelError as error:
            raise ModelError(f"{file.path}: {error}") from error

    def scan(self, frame: Pyramid, limit: int = MAX_CANDIDATES) -> Detections:
        """Candidates of every size, best first: up to `limit`, and beyond it only strong ones."""
        rule = self.card.scan
        if isinstance(rule, Resized):
            found = self._scan_resized(frame, rule.side)
        else:
            found = sum(self._scan_levels(frame, rule.largest), Detections.of([], []))
        return candidates(rule, found, frame.size, limit)

    def verify(self, frame: Pyramid, proposed: Detections) -> Detections:
        """The same candidates, in order, with closer boxes and the verifier's word in the score."""
        rule = self.card.verify
        if rule is None or not proposed:
            return proposed
        windows = rule.windows(proposed.boxes)
        results = []
        for start in range(0, len(windows), _BATCH):
            crops = [frame.square(window, rule.size) for window in windows[start : start + _BATCH]]
            crops += crops[:1] * (-len(crops) % _BATCH_STEP)
            results.append(self._graphs["verify"](np.stack(crops)))
        shares, scores = (
            np.concatenate(parts)[: len(windows)] for parts in zip(*results, strict=True)
        )
        refined = np.tile(windows[:, :2], 2) + shares * np.tile(boxes.sizes(windows), 2)
        verdict = labelled(refined, scores, self.card.classes)
        return replace(
            verdict,
            boxes=boxes.clip(refined, frame.width, frame.height),
            scores=proposed.scores ** (1 - rule.weight) * verdict.scores**rule.weight,
        )

    def distinct(self, found: Detections) -> Detections:
        """Without second boxes on one object, or boxes on its parts. Best first."""
        found, rule = found[boxes.sizes(found.boxes).min(axis=1) >= 1], self.card.scan
        return found[boxes.suppress(found.boxes, found.scores, rule.max_iou, rule.max_coverage)]

    def _scan_resized(self, frame: Pyramid, side: int) -> Detections:
        pixels = resize_to(frame.level(0), side)
        found = self._scan_once(pixels)
        return replace(
            found, boxes=found.boxes * np.tile(np.divide(frame.size, pixels.shape[1::-1]), 2)
        )

    def _scan_levels(self, frame: Pyramid, largest: int) -> Iterator[Detections]:
        yield from self._scan_tiles(frame.level(0), largest)
        index, longest, shortest = 1, max(frame.size), min(frame.size)
        while min(longest, 3 * shortest) > largest * STEP ** (index - 1):
            for found in self._scan_tiles(frame.level(index), largest):
                # What is small here was seen better in the level before.
                large = found[boxes.longest_sides(found.boxes) * STEP > largest / 2]
                yield replace(large, boxes=large.boxes * STEP**index)
            index += 1

    def _scan_tiles(self, pixels: Pixels, largest: int) -> Iterator[Detections]:
        for tile in tiles(pixels.shape[1], pixels.shape[0], largest):
            found = self._scan_once(pixels[tile.rows, tile.columns])
            found = replace(found, boxes=found.boxes + (tile.columns.start, tile.rows.start) * 2)
            centres = boxes.centres(found.boxes)
            yield found[((centres >= tile.home[:2]) & (centres <= tile.home[2:])).all(axis=1)]

    def _scan_once(self, pixels: Pixels) -> Detections:
        rule = self.card.scan
        height, width = (round_up(max(n, _MIN_SIDE), rule.side_multiple) for n in pixels.shape[:2])
        corners, scores = self._graphs["scan"](
            np.ascontiguousarray(pad_to(pixels, width, height))[None]
        )
        return labelled(corners, scores, self.card.classes, rule.floor)

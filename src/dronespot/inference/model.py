"""A loaded model: `scan` proposes boxes anywhere in a frame, `verify` judges given ones."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Floats, Pixels
from dronespot.core.card import CropRule, Resized
from dronespot.core.detections import Detections, Verified
from dronespot.core.errors import ModelError, UsageError
from dronespot.core.model_file import EXPERT, ModelFile, Precision
from dronespot.core.scores import fuse, log_odds
from dronespot.inference.candidates import STRONG, candidates, labelled
from dronespot.inference.runtime import best_precision, compile_graph
from dronespot.inference.tiles import tiles
from dronespot.media.resample import STEP, Pyramid, pad_to, resize_to, round_up

_MIN_SIDE = 32  # smaller pictures are padded to this
_HOPELESS = -4.0  # log odds under which a second look changes nothing
_WIDER = 1.3
_CONSULTED = 12  # boxes of a still at most that the expert is shown
_WORTH_CONSULTING = 0.05  # their least score
_BATCH = 16


class Model:
    def __init__(
        self,
        model: str | Path,
        device: str = "cpu",
        precision: Precision | None = None,
        look_alikes: bool = False,
    ) -> None:
        best = best_precision(device)
        file = ModelFile.open(model)
        self.card = file.card
        if look_alikes and not self.card.look_alikes:
            raise UsageError(f"{model}: this model knows no look-alikes")
        self.labels = self.card.classes + (self.card.look_alikes if look_alikes else ())
        names = file.graph_names()
        graphs = [file.graph(name, precision or best) for name in names]
        try:
            with ThreadPoolExecutor() as pool:  # each takes a third of a second or more
                compiled = pool.map(partial(compile_graph, device=device), graphs)
                self._graphs = dict(zip(names, compiled, strict=True))
        except ModelError as error:
            raise ModelError(f"{file.path}: {error}") from error

    def scan(self, frame: Pyramid, limit: int) -> Detections:
        """Candidates of every size, best first. Of weak ones, a verifier is given only `limit`."""
        rule = self.card.scan
        if isinstance(rule, Resized):
            found = self._scan_resized(frame, rule.side)
        else:
            found = sum(self._scan_levels(frame, rule.largest), Detections.of([], []))
        if self.card.verify is None:
            return candidates(rule, found, frame.size)
        # A coarse look takes two drones that touch for one, and the verifier would agree.
        pairs = boxes.around_two(found.boxes, found.boxes[found.scores > STRONG])
        return candidates(rule, found[~pairs], frame.size, limit)

    def verify(self, frame: Pyramid, proposed: Detections) -> Verified:
        """The same candidates, in order, with closer boxes and the verifier's word in the score."""
        rule = self.card.verify
        if rule is None or not proposed:
            unsure = np.zeros((len(proposed), len(self.card.classes + self.card.look_alikes)))
            return Verified(**vars(proposed), presence=proposed.scores, verdicts=unsure)
        corners, verdicts = self._look("verify", frame, rule.windows(proposed.boxes), rule.size)
        return self._judged(corners, proposed.scores, verdicts, rule.weight)

    def examine(self, frame: Pyramid, proposed: Detections) -> Verified:
        """`verify` for a still, which has no track to help, and time for further looks."""
        rule, found = self.card.verify, self.verify(frame, proposed)
        if rule is None:
            return found
        again = found.verdicts[:, : len(self.labels)].max(axis=1) > _HOPELESS
        corners, verdicts = found.boxes.copy(), found.verdicts.copy()
        if again.any():
            wider = boxes.scaled(rule.windows(proposed.boxes[again]), _WIDER)
            second = self._look("verify", frame, wider, rule.size, mirrored=True)
            corners[again] = (corners[again] + second[0]) / 2
            verdicts[again] = (verdicts[again] + second[1]) / 2
        if rule.expert:
            scores = self._judged(corners, found.presence, verdicts, rule.weight).scores
            likely = np.argsort(-scores)[: min(_CONSULTED, (scores > _WORTH_CONSULTING).sum())]
            if len(likely):
                opinions = self.consult(frame, corners[likely])
                verdicts[likely] += rule.expert * (opinions - verdicts[likely])
        return self._judged(corners, found.presence, verdicts - rule.doubt, rule.weight)

    def consult(self, frame: Pyramid, corners: Boxes) -> Floats:
        """The expert's log odds for each of at least one box. Its own boxes are no closer."""
        rule = cast(CropRule, self.card.verify)
        return self._look(EXPERT, frame, rule.windows(corners), rule.size)[1]

    def distinct(self, found: Verified) -> Verified:
        """Without second boxes on one object, on its parts or around two. Best first."""
        found, rule = found[boxes.sizes(found.boxes).min(axis=1) >= 1], self.card.scan
        found = found[boxes.suppress(found.boxes, found.scores, rule.max_iou, rule.max_coverage)]
        if self.card.verify is None:
            return found
        better = np.tri(len(found), k=-1, dtype=bool)
        return found[~boxes.around_two(found.boxes, found.boxes, better)]

    def _judged(
        self, corners: Boxes, presence: Floats, verdicts: Floats, weight: float
    ) -> Verified:
        scores = fuse(presence[:, None], verdicts[:, : len(self.labels)], weight)
        found = labelled(corners, scores, self.labels)
        return Verified(**vars(found), presence=presence, verdicts=verdicts)

    def _look(
        self, graph: str, frame: Pyramid, windows: Boxes, size: int, mirrored: bool = False
    ) -> tuple[Boxes, Floats]:
        """The box that the graph finds in each window, and its log odds for each label."""
        results = []
        for start in range(0, len(windows), _BATCH):
            crops = [frame.square(window, size) for window in windows[start : start + _BATCH]]
            crops = [crop[:, ::-1] for crop in crops] if mirrored else crops
            results.append(self._graphs[graph](np.stack(crops)))
        shares, scores = (np.concatenate(parts) for parts in zip(*results, strict=True))
        if mirrored:
            shares[:, [0, 2]] = 1 - shares[:, [2, 0]]
        corners = np.tile(windows[:, :2], 2) + shares * np.tile(boxes.sizes(windows), 2)
        return boxes.clip(corners, *frame.size), log_odds(scores)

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

"""The check that training has not blinded a model: recall before and after, on unseen drones."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Pixels
from dronespot.core.atomic import write_atomically
from dronespot.core.errors import ModelError
from dronespot.datasets.dataset import Item
from dronespot.datasets.pixels import load
from dronespot.media.sheets import as_jpeg, close_up, contact_sheet
from dronespot.pipeline.detector import Detector
from dronespot.synthetic.drones import draw_drone_from
from dronespot.synthetic.sample import draw_landscape
from dronespot.synthetic.sprites import paste
from dronespot.training.holdout import hold_out
from dronespot.training.recipe import Recipe
from dronespot.training.run_folder import RunFolder
from dronespot.training.sources import open_sources

_SEED = 2**31 + 1  # of no drone that training draws
_DRAWN_PICTURES, _LABELLED_PICTURES, _NEGATIVE_PICTURES = 10, 60, 200
_MIN_IOU = 0.2  # asks whether a drone is seen, however loosely it was labelled
_CHANCE_LOSSES = 2  # so few may be lost from a small set without meaning anything
_SHOWN, _NAMED = 32, 16

Labelled = tuple[Pixels, Boxes]


class Recall(NamedTuple):
    """How many drones of one kind each model found, at its own threshold."""

    kind: str
    drones: int
    before: int
    after: int

    def __str__(self) -> str:
        return (
            f"recall on {self.drones} {self.kind} drones that were not trained on: "
            f"{self.before / self.drones:.2f} before, {self.after / self.drones:.2f} after"
        )

    def collapsed(self, least_share: float) -> bool:
        return self.after < least_share * self.before and self.before - self.after > _CHANCE_LOSSES


def check_recall(run: RunFolder, start: Path, trained: Path) -> list[Recall]:
    """Raises if the model `trained` has lost too many of the drones that `start` finds."""
    recipe, before, after = run.recipe, Detector(start), Detector(trained)
    recalls = [
        recall
        for kind, pictures in (("drawn", _drawn()), ("labelled", _labelled(recipe)))
        if (recall := _measure(kind, pictures, before, after)).drones
    ]
    if any(recall.collapsed(recipe.min_recall_kept) for recall in recalls):
        raise ModelError(
            f"{run.path}: no model was written, because its recall has collapsed: "
            f"{'; '.join(map(str, recalls))}. {_cause(run, before)}"
        )
    return recalls


def _measure(kind: str, pictures: Iterable[Labelled], *detectors: Detector) -> Recall:
    counts = np.zeros(3, int)
    for pixels, truth in pictures:
        fits = (boxes.iou(truth, detector(pixels).boxes) >= _MIN_IOU for detector in detectors)
        counts += [len(truth), *(fit.any(axis=1).sum() for fit in fits)]
    return Recall(kind, *counts.tolist())


def _drawn() -> Iterator[Labelled]:
    """Four drones over each landscape: small and from the side, as those are lost first."""
    rng = np.random.default_rng(_SEED)
    for _ in range(_DRAWN_PICTURES):
        pixels, pasted = draw_landscape(rng, 640, 256), []
        for x in range(80, 640, 160):
            sprite = draw_drone_from(rng, rng.normal(15, 10), 64).resized(14 * 3 ** rng.random())
            pasted.append(paste(pixels, sprite, np.array([x, rng.uniform(40, 150)]), light=0.6))
        yield pixels, np.reshape([box for box in pasted if box is not None], (-1, 4))


def _labelled(recipe: Recipe) -> Iterator[Labelled]:
    """From the `val` split and what was held out. A run can be exported without its data."""
    if not recipe.data or not all(Path(p).exists() for p in (recipe.data, *recipe.negatives)):
        return
    sought: dict[Item, list[bool]] = {}
    for opened in open_sources(recipe):
        held_out = hold_out(opened.training, recipe.of(opened.source))
        classes = range(len(recipe.classes))
        for item in opened.val + [item for item in opened.training if item in held_out]:
            rows = [opened.indices[one.name] in classes and not one.crowd for one in item.labels]
            if any(rows):
                sought[item] = rows
    for item, frame in load(_spread(list(sought), _LABELLED_PICTURES)):
        yield frame.pixels, item.boxes(*frame.pixels.shape[1::-1])[sought[item]]


def _cause(run: RunFolder, start: Detector) -> str:
    """Names the negatives that `start` takes for drones, and leaves a picture of them."""
    suspects = []
    for item, frame in load(_spread(_negatives(run.recipe), _NEGATIVE_PICTURES)):
        if len(found := start(frame.pixels)):
            tile = close_up(frame.pixels, found.boxes[0], found.boxes, item.stem)
            suspects.append((found.scores[0], item.title, tile))
    if not suspects:
        return "Look for drones without a label in the data, or lower the learning rates"
    suspects.sort(key=lambda suspect: -suspect[0])
    sheet = run.path / "suspect-negatives.jpg"
    write_atomically(sheet, as_jpeg(contact_sheet([tile for *_, tile in suspects[:_SHOWN]])))
    named = "; ".join(f"{title} ({score:.2f})" for score, title, _ in suspects[:_NAMED])
    return (
        f"{len(suspects)} of the negatives look like drones. See {sheet}, take out those that "
        f"are, and begin a new run. The likeliest: {named}"
    )


def _negatives(recipe: Recipe) -> list[Item]:
    if not recipe.negatives or not all(Path(path).exists() for path in recipe.negatives):
        return []
    [negatives] = open_sources(msgspec.structs.replace(recipe, data=""))
    return negatives.training


def _spread(items: Sequence[Item], most: int) -> Sequence[Item]:
    return items[:: len(items) // (most + 1) + 1]

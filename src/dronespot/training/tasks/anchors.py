"""The papers' models: on resized pictures as published, or on the scanner's full-size crops."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from dronespot.core import boxes
from dronespot.core.arrays import Floats, Ints
from dronespot.core.card import Resized
from dronespot.core.detections import Detections
from dronespot.core.errors import InputError, UsageError
from dronespot.evaluation.case import Case
from dronespot.evaluation.metrics import Scoring
from dronespot.inference.model import MAX_CANDIDATES
from dronespot.media.resample import pad_to, round_up
from dronespot.networks.anchor_detector import AnchorDetector
from dronespot.networks.table import MODELS, Design, find_part
from dronespot.training.anchors.augment import augmented
from dronespot.training.anchors.cache import Cached, cache_resized
from dronespot.training.anchors.loss import anchor_loss
from dronespot.training.box_losses import BOX_LOSSES
from dronespot.training.composed import crops
from dronespot.training.composed.corpus import Corpus
from dronespot.training.hardware import mixed_precision, processes
from dronespot.training.recipe import AnchorRecipe
from dronespot.training.sources import OpenSource, is_held_out
from dronespot.training.task import (
    FITNESS,
    Batch,
    Sample,
    Sampler,
    held_out_samples,
    judge_by_loss,
    object_rows,
)

_MAX_OBJECTS = 256  # in one sample
_EXPORT_SAMPLES = 128


@dataclass(frozen=True)
class _AnchorTask:
    recipe: AnchorRecipe
    network: AnchorDetector

    def loss(self, outputs: list[Tensor], batch: Batch) -> Tensor:
        box_loss = find_part("box loss", design(self.recipe).box_loss, BOX_LOSSES)
        mean = anchor_loss(
            outputs, batch["objects"], self.network.head, box_loss, self.recipe.gains
        )
        # The published learning rate is for a loss that is summed over the batch.
        return mean * len(batch["objects"]) * processes()


@dataclass(frozen=True)
class ResizedTask(_AnchorTask):
    training: list[Cached]
    spared: list[Cached]

    @classmethod
    def of(
        cls, recipe: AnchorRecipe, network: AnchorDetector, sources: list[OpenSource], cache: Path
    ) -> "ResizedTask":
        """Judged on the data's own val split, or if it has none on a seeded random one."""
        sides: tuple[list[Cached], list[Cached]] = [], []
        has_val = any(opened.val for opened in sources)
        for number, (_, items, val, indices) in enumerate(sources):
            for one in cache_resized(items + val, indices, recipe.image_size, cache / str(number)):
                sides[one.item.split == "val" if has_val else is_held_out(one.item, recipe)].append(
                    one
                )
        if not all(any(len(one.labels) for one in side) for side in sides):
            raise InputError(
                f"{recipe.data}: too few labelled files to train on some and judge on others"
            )
        return cls(recipe, network, *sides)

    @property
    def epoch_size(self) -> int:
        return len(self.training)

    def label_sizes(self) -> Floats:
        return boxes.sizes(np.concatenate([one.boxes for one in self.training]))

    def sampler(self, network: AnchorDetector, rng: np.random.Generator) -> Sampler:
        return partial(
            _resized_sample, self.recipe, self.training, rng.permutation(self.epoch_size)
        )

    @property
    def held_out(self) -> Sequence[Sample]:
        side = self.recipe.image_size
        return [
            {"pixels": pad_to(one.pixels(), side, side)} for one in self.spared[:_EXPORT_SAMPLES]
        ]

    def judge(self, network: AnchorDetector) -> dict[str, float]:
        figures = Scoring([self._case(network, one) for one in self.spared]).figures()
        named = {n: getattr(figures, n) for n in ("precision", "recall", "map50", "map50_95")}
        return named | {FITNESS: (figures.map50 + figures.map50_95) / 2}

    def _case(self, network: AnchorDetector, picture: Cached) -> Case:
        pixels, device = picture.pixels(), network.head.anchors.device
        height, width = pixels.shape[:2]
        rule, names = resized_rule(self.recipe, network), np.array(self.recipe.classes)
        padded = pad_to(pixels, *(round_up(n, rule.side_multiple) for n in (width, height)))
        with mixed_precision(device):
            outputs = network(torch.from_numpy(padded)[None].to(device))
        corners, scores = (tensor[0].cpu().numpy() for tensor in network.propose(outputs))
        found = Detections.of(
            boxes.clip(corners, width, height), scores.max(axis=1), names[scores.argmax(axis=1)]
        )
        found = found[found.scores > rule.floor].best_first()[:MAX_CANDIDATES]
        found = found[boxes.suppress(found.boxes, found.scores, rule.max_iou)]
        truth = Detections.of(picture.boxes, np.ones(len(picture.boxes)), names[picture.labels])
        return Case(picture.item, 0, truth, truth[:0], found)


@dataclass(frozen=True)
class FullSizeTask(_AnchorTask):
    training: Corpus
    spared: Corpus

    @property
    def epoch_size(self) -> int:
        return len(self.training.scenery)

    def label_sizes(self) -> Floats:
        sampler = partial(_full_size_sample, crops.plain_crops(self.training))
        rows = np.concatenate(
            [s["objects"] for s in held_out_samples(sampler, self.recipe.schedule)]
        )
        return boxes.sizes(rows[rows[:, 0] >= 0, 1:])

    def sampler(self, network: AnchorDetector, rng: np.random.Generator) -> Sampler:
        mined = crops.mined_crops(self.training, network, self.recipe.mined_pictures, rng)
        return partial(_full_size_sample, mined)

    @cached_property
    def held_out(self) -> Sequence[Sample]:
        sampler = partial(_full_size_sample, crops.plain_crops(self.spared))
        return held_out_samples(sampler, self.recipe.schedule)

    def judge(self, network: AnchorDetector) -> dict[str, float]:
        return judge_by_loss(network, self)


def design(recipe: AnchorRecipe) -> Design:
    if recipe.model not in MODELS:
        raise UsageError(f"no model is called {recipe.model}: choose {', '.join(MODELS)}")
    own = MODELS[recipe.model]
    return Design(
        recipe.backbone or own.backbone, recipe.neck or own.neck, recipe.box_loss or own.box_loss
    )


def resized_rule(recipe: AnchorRecipe, network: AnchorDetector) -> Resized:
    """With the threshold and suppression that the papers' figures were taken at."""
    multiple = network.side_multiple
    return Resized(
        side=recipe.image_size, side_multiple=multiple, floor=0.001, max_iou=0.6, max_coverage=1
    )


def _resized_sample(
    recipe: AnchorRecipe, pool: list[Cached], order: Ints, rng: np.random.Generator, index: int
) -> Sample:
    first = pool[order[index % len(order)]]
    scene = augmented(rng, first, pool, recipe.image_size, recipe.augmentation)
    return {"pixels": scene.pixels, "objects": object_rows(scene.boxes, scene.labels, _MAX_OBJECTS)}


def _full_size_sample(source: crops.Crops, rng: np.random.Generator, _index: int) -> Sample:
    scene = source(rng)
    cut = boxes.clip(scene.boxes, crops.SIDE, crops.SIDE)
    kept = boxes.areas(cut) > 0.4 * boxes.areas(scene.boxes)
    kept &= boxes.longest_sides(scene.boxes) <= crops.LARGEST
    return {
        "pixels": scene.pixels,
        "objects": object_rows(cut[kept], scene.labels[kept], _MAX_OBJECTS),
    }

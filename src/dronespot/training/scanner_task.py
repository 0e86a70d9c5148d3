"""The scanner's samples, targets and loss."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from torch import Tensor

from dronespot.core import boxes
from dronespot.core.card import ScanRule
from dronespot.networks.scanner import STRIDES, Scanner, decode
from dronespot.training.camera import rephotograph
from dronespot.training.corpus import OTHER, Corpus, Spot
from dronespot.training.losses import centre_focal, giou_loss
from dronespot.training.mining import false_alarms
from dronespot.training.recipe import Recipe
from dronespot.training.scenes import Scene, add_sprite, log_uniform, random_point, view
from dronespot.training.task import Sample, Sampler
from dronespot.training.urn import Urn

SIDE = 192
RULE = ScanRule(largest=SIDE)

_HEAD_RANGES = ((0, 64), (44, 1.25 * SIDE))  # longest sides; both heads learn those in between
_BOX_GAIN = 2.0


@dataclass(frozen=True)
class ScannerTask:
    recipe: Recipe
    training: Corpus
    held_out: Corpus

    def training_sampler(self, network: Scanner, rng: np.random.Generator) -> Sampler:
        pictures = self.training.scenery.draw_distinct(rng, self.recipe.mined_pictures)
        found = list(false_alarms(network, pictures, rng))
        alarms = Urn([(spot, scale) for spot, _, scale in found], [s**2 for _, s, _ in found])
        return partial(_sample, self.training, alarms, len(self.recipe.classes))

    def held_out_sampler(self, rng: np.random.Generator) -> Sampler:
        return partial(_sample, self.held_out, Urn([], []), len(self.recipe.classes))

    def loss(self, outputs: list[tuple[Tensor, Tensor]], batch: Mapping[str, Tensor]) -> Tensor:
        terms, centres = [], []
        for (logits, raw), stride in zip(outputs, STRIDES, strict=True):
            heat, weight = batch[f"heat{stride}"], batch[f"weight{stride}"]
            near = weight > 0
            misfit = giou_loss(decode(raw.float(), stride)[near], batch[f"box{stride}"][near])
            terms.append(centre_focal(logits.float(), heat).sum())
            terms.append(_BOX_GAIN * (misfit * weight[near]).sum())
            centres.append(weight.sum())
        return sum(terms[1:], terms[0]) / sum(centres[1:], centres[0]).clamp(min=1)


def _sample(
    corpus: Corpus, alarms: Urn[tuple[Spot, float]], classes: int, rng: np.random.Generator
) -> Sample:
    kind = rng.random()
    if kind < 0.45 and corpus.objects:
        scene, pasted = _around_object(rng, corpus.objects.draw(rng)), rng.integers(0, 2)
    elif kind < 0.75 and alarms:
        spot, scale = alarms.draw(rng)
        scene, pasted = _around(rng, spot, scale * log_uniform(rng, 0.8, 1.25)), rng.integers(0, 3)
    else:
        picture, scale = corpus.scenery.draw(rng), log_uniform(rng, 0.5, 1.6)
        point = random_point(rng, picture, SIDE / 2 / scale)
        scene = view(rng, picture, point, np.full(2, SIDE / 2), scale, SIDE)
        pasted = rng.integers(1, 5)

    for _ in range(pasted):
        sprite, label = corpus.sprites.draw(rng)
        size = log_uniform(rng, 8, 64) if rng.random() < 0.85 else rng.uniform(64, 170)
        size = min(size, sprite.size * rng.uniform(0.9, 1.3))
        at = rng.uniform(size / 4, SIDE - size / 4, 2)
        if not boxes.intersections(
            boxes.from_centres(at, np.full(2, size))[None], scene.boxes
        ).any():
            add_sprite(rng, scene, sprite, label, size, at)
    return {"pixels": rephotograph(rng, scene.pixels), **targets(scene, classes)}


def _around_object(rng: np.random.Generator, spot: Spot) -> Scene:
    longest = float(boxes.longest_sides(spot.box))
    size = max(longest * log_uniform(rng, 0.55, 1.4), min(longest, 8))
    if size > 0.9 * SIDE:  # as it would appear in a shrunken pass, or from further away
        size = rng.uniform(40, 0.95 * SIDE) if rng.random() < 0.75 else log_uniform(rng, 16, 60)
    return _around(rng, spot, size / longest)


def _around(rng: np.random.Generator, spot: Spot, scale: float) -> Scene:
    margin = np.minimum(0.45 * scale * boxes.sizes(spot.box), SIDE / 2)
    point, at = boxes.centres(spot.box), rng.uniform(margin, SIDE - margin)
    return view(rng, spot.picture, point, at, scale, SIDE)


def targets(scene: Scene, classes: int) -> Sample:
    """For each head: a heat map, and the box that the cells around each centre should give."""
    visible = boxes.clip(scene.boxes, SIDE, SIDE)
    shown = boxes.areas(visible) / boxes.areas(scene.boxes)
    sample = {}
    for stride, (smallest, largest) in zip(STRIDES, _HEAD_RANGES, strict=True):
        cells = SIDE // stride
        grid = (np.stack(np.meshgrid(range(cells), range(cells)), axis=-1) + 0.5) * stride
        heat = np.zeros((classes, cells, cells), np.float32)
        corners = np.zeros((cells, cells, 4), np.float32)
        weight = np.zeros((cells, cells), np.float32)
        for box, whole, label, share in zip(visible, scene.boxes, scene.labels, shown, strict=True):
            if label == OTHER or not share or boxes.longest_sides(whole) > _HEAD_RANGES[-1][1]:
                continue
            spread = np.maximum(boxes.sizes(box) / 6, 0.55 * stride)
            bump = np.exp(-(((grid - boxes.centres(box)) / spread) ** 2).sum(axis=-1) / 2)
            bump /= bump.max()
            if share < 0.5 or not smallest <= boxes.longest_sides(box) <= largest:
                np.maximum(heat[label], 0.9 * bump, out=heat[label])  # neither asked nor punished
                continue
            np.maximum(heat[label], bump, out=heat[label])
            pull = np.where(bump > 0.2, bump, 0)
            pull /= pull.sum()
            corners[pull > weight] = box
            np.maximum(weight, pull, out=weight)
        sample |= {f"heat{stride}": heat, f"box{stride}": corners, f"weight{stride}": weight}
    return sample

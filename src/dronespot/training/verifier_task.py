"""The verifier's samples and loss. It learns on the trained scanner's own mistakes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from dronespot.core import boxes
from dronespot.core.arrays import Floats, Pixels
from dronespot.core.card import CropRule
from dronespot.networks import verifier
from dronespot.networks.scanner import Scanner
from dronespot.training.camera import rephotograph
from dronespot.training.corpus import OTHER, Corpus, Spot
from dronespot.training.hardware import mixed_precision
from dronespot.training.losses import giou_loss
from dronespot.training.mining import false_alarms
from dronespot.training.recipe import Recipe
from dronespot.training.scenes import Scene, add_sprite, log_uniform, random_point, view
from dronespot.training.task import Sample, Sampler
from dronespot.training.urn import Urn

RULE = CropRule(size=verifier.SIZE, context=2.0, margin=12.0)

_MIN_IOU = 0.2  # with the square that the crop proposes, for an object to be the crop's subject
_BOX_GAIN = 1.0

Alarms = Urn[tuple[Spot, float]]


@dataclass(frozen=True)
class VerifierTask:
    recipe: Recipe
    training: Corpus
    held_out: Corpus
    scanner: Scanner

    def training_sampler(self, network: verifier.Verifier, rng: np.random.Generator) -> Sampler:
        found = self._mine(self.training, rng)
        crops = [_finish(_framed(rng, spot, scale, 0)[0].pixels) for spot, _, scale in found]
        weights = [
            (score * (fooled + 0.002)) ** 0.5
            for (_, score, _), fooled in zip(found, _scores(network, crops), strict=True)
        ]
        alarms = Urn([(spot, scale) for spot, _, scale in found], weights)
        return partial(_sample, self.training, alarms, len(self.recipe.classes))

    def held_out_sampler(self, rng: np.random.Generator) -> Sampler:
        found = self._mine(self.held_out, rng)
        alarms = Urn([(spot, scale) for spot, _, scale in found], [s for _, s, _ in found])
        return partial(_sample, self.held_out, alarms, len(self.recipe.classes))

    def loss(self, outputs: tuple[Tensor, Tensor], batch: Mapping[str, Tensor]) -> Tensor:
        logits, corners = outputs
        present = batch["classes"].amax(dim=1) > 0
        misfit = giou_loss(corners[present], batch["box"][present]).sum() / len(corners)
        wrong = functional.binary_cross_entropy_with_logits(logits, batch["classes"])
        return wrong + _BOX_GAIN * misfit

    def _mine(self, corpus: Corpus, rng: np.random.Generator) -> list[tuple[Spot, float, float]]:
        pictures = corpus.scenery.draw_distinct(rng, self.recipe.mined_pictures)
        return list(false_alarms(self.scanner, pictures, rng))


@torch.inference_mode()
def _scores(network: verifier.Verifier, crops: list[Pixels]) -> list[float]:
    device = next(network.parameters()).device
    scores = []
    for start in range(0, len(crops), 64):
        with mixed_precision(device):
            logits, _ = network(torch.from_numpy(np.stack(crops[start : start + 64])).to(device))
        scores += logits.sigmoid().amax(dim=1).tolist()
    return scores


def _sample(corpus: Corpus, alarms: Alarms, classes: int, rng: np.random.Generator) -> Sample:
    kind = rng.random()
    if kind < 0.33 and corpus.objects:
        spot = corpus.objects.draw(rng)
        scene, proposed = _framed(rng, spot, _zoom(rng, spot), jitter=1)
    elif kind < 0.68 and alarms:
        spot, scale = alarms.draw(rng)
        scene, proposed = _framed(rng, spot, scale * log_uniform(rng, 0.7, 1.4), jitter=1)
    else:
        scene, proposed = _pasted(rng, corpus, alarms)

    side = len(scene.pixels)
    sample: Sample = {"classes": np.zeros(classes, np.float32), "box": np.zeros(4, np.float32)}
    wanted = scene.labels != OTHER
    squares = boxes.from_centres(
        boxes.centres(scene.boxes[wanted]), boxes.longest_sides(scene.boxes[wanted])[:, None]
    )
    fit = boxes.iou(squares, boxes.from_centres(np.full((1, 2), side / 2), np.array(proposed)))
    if fit.max(initial=0) > _MIN_IOU:
        sample["classes"][scene.labels[wanted][fit.argmax()]] = 1
        sample["box"][:] = scene.boxes[wanted][fit.argmax()] / side
    return sample | {"pixels": _finish(rephotograph(rng, scene.pixels))}


def _zoom(rng: np.random.Generator, spot: Spot) -> float:
    longest = float(boxes.longest_sides(spot.box))
    if longest > 100 and rng.random() < 0.5:
        return log_uniform(rng, 14, 80) / longest
    return max(log_uniform(rng, 0.45, 1.3), min(1, 9 / longest))


def _proposal(rng: np.random.Generator, size: float, jitter: float) -> tuple[int, float, Floats]:
    """Frame an object of `size` pixels as sloppily as the scanner might.

    Gives the crop's side before it is enlarged to the network's, the factor by which a larger
    one was shrunk to that, and where the object's centre falls in it.
    """
    sloppiness = jitter * (2 if rng.random() < 0.2 else 1)
    window = RULE.context * size * float(np.exp(sloppiness * rng.normal(0, 0.14))) + RULE.margin
    side = min(round(window), RULE.size)
    shrink = side / window
    return side, shrink, side / 2 + sloppiness * rng.normal(0, 0.06, 2) * (size + 4) * shrink


def _proposed_size(side: int, shrink: float) -> float:
    return max(1.0, (side - RULE.margin * shrink) / RULE.context)


def _framed(
    rng: np.random.Generator, spot: Spot, zoom: float, jitter: float
) -> tuple[Scene, float]:
    side, shrink, at = _proposal(rng, zoom * float(boxes.longest_sides(spot.box)), jitter)
    scene = view(rng, spot.picture, boxes.centres(spot.box), at, zoom * shrink, side)
    return scene, _proposed_size(side, shrink)


def _pasted(rng: np.random.Generator, corpus: Corpus, alarms: Alarms) -> tuple[Scene, float]:
    sprite, label = corpus.sprites.draw(rng)
    size = min(log_uniform(rng, 9, 110), sprite.size * rng.uniform(0.8, 1.3))
    side, shrink, at = _proposal(rng, size, jitter=1)
    scale = shrink * log_uniform(rng, 0.6, 1.8)
    if alarms and rng.random() < 0.3:  # clutter is where a drone is hardest to tell
        spot, _ = alarms.draw(rng)
        picture, point = spot.picture, boxes.centres(spot.box) + rng.normal(0, side / 2, 2)
    else:
        picture = corpus.scenery.draw(rng)
        point = random_point(rng, picture, side / 2 / scale)
    scene = view(rng, picture, point, at, scale, side)
    if not boxes.intersections(boxes.from_centres(at, np.full(2, size))[None], scene.boxes).any():
        add_sprite(rng, scene, sprite, label, size * shrink, at)
    return scene, _proposed_size(side, shrink)


def _finish(pixels: Pixels) -> Pixels:
    return cv2.resize(pixels, (RULE.size, RULE.size)).astype(np.uint8, copy=False)

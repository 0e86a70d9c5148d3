"""Fitting anchors to a dataset whose objects the published ones miss."""

import numpy as np
import torch
from scipy.cluster.vq import kmeans
from torch import Tensor

from dronespot.core.arrays import Floats
from dronespot.training.anchors.assignment import MAX_RATIO, mismatch

_ENOUGH_RECALL = 0.98


def best_possible_recall(sizes: Tensor, anchors: Tensor) -> float:
    """The share of labels that some anchor answers for."""
    return (mismatch(sizes, anchors.view(-1, 2)).amin(dim=1) < MAX_RATIO).float().mean().item()


def refit(anchors: Tensor, label_sizes: Floats, seed: int) -> Tensor:
    """The same anchors if they reach enough labels; else k-means ones, if those reach more.

    Sizes are clustered as logarithms, since an anchor's reach is a factor.
    """
    sizes = torch.from_numpy(np.maximum(label_sizes, 1)).to(anchors)
    recall, count = best_possible_recall(sizes, anchors), anchors[..., 0].numel()
    if recall >= _ENOUGH_RECALL:
        return anchors
    points = np.resize(sizes.log().cpu().numpy(), (max(len(sizes), count), 2))
    centres, _ = kmeans(points, count, rng=np.random.default_rng(seed))
    centres = np.resize(centres, (count, 2))  # a few distinct sizes give too few clusters
    fitted = torch.from_numpy(np.exp(centres[centres.sum(axis=1).argsort()])).to(anchors)
    return fitted.view_as(anchors) if best_possible_recall(sizes, fitted) > recall else anchors

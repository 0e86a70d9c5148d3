"""A schedule's optimiser, and its learning rate over time."""

import math

import torch
from torch import nn

from dronespot.training.recipe import Schedule


def build_optimiser(network: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    """AdamW, with no decay on biases and norms."""
    learned = [p for p in network.parameters() if p.requires_grad]
    groups = [
        {"params": [p for p in learned if p.ndim > 1], "weight_decay": schedule.weight_decay},
        {"params": [p for p in learned if p.ndim <= 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, schedule.learning_rate, betas=(0.9, 0.99), fused=True)


def learning_rate(schedule: Schedule, step: int) -> float:
    """A linear warm-up times a half cosine that ends at a hundredth of the peak."""
    warm = min(1.0, (step + 1) / max(1.0, schedule.warm_up * schedule.steps))
    cosine = (1 + math.cos(math.pi * step / schedule.steps)) / 2
    return schedule.learning_rate * warm * (0.01 + 0.99 * cosine)

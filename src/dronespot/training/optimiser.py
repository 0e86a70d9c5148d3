"""A schedule's optimiser, and its learning rate over time."""

import math

import torch
from torch import nn

from dronespot.training.recipe import Schedule


def build_optimiser(network: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    """With no decay on biases and norms."""
    learned = [p for p in network.parameters() if p.requires_grad]
    groups = [
        {"params": [p for p in learned if p.ndim > 1], "weight_decay": schedule.weight_decay},
        {"params": [p for p in learned if p.ndim <= 1], "weight_decay": 0.0},
    ]
    if schedule.optimiser == "sgd":
        return torch.optim.SGD(groups, schedule.learning_rate, schedule.momentum, nesterov=True)
    betas = schedule.momentum, 0.99
    return torch.optim.AdamW(groups, schedule.learning_rate, betas, fused=True)


def learning_rate(schedule: Schedule, step: int) -> float:
    """A linear warm-up times a half cosine."""
    warm = min(1.0, (step + 1) / max(1.0, schedule.warm_up * schedule.steps))
    cosine = (1 + math.cos(math.pi * step / schedule.steps)) / 2
    return (
        schedule.learning_rate * warm * (schedule.final_rate + (1 - schedule.final_rate) * cosine)
    )

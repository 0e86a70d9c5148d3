"""The one training loop. It knows a network only through its `Task`."""

import copy
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from dronespot.core.errors import ModelError
from dronespot.training.checkpoint import Checkpoint, Round, optimiser_tensors, restore_optimiser
from dronespot.training.hardware import mixed_precision
from dronespot.training.optimiser import build_optimiser, learning_rate
from dronespot.training.recipe import Schedule
from dronespot.training.task import Sample, Sampler, Task

Batch = dict[str, Tensor]
OnStep = Callable[[int, float], None]
"""Told the number of steps done, and the mean loss of the round so far."""

_HELD_OUT_BATCHES = 24
_MAX_GRADIENT = 10.0
_MINING, _SAMPLES, _HELD_OUT = range(3)  # keep the seeds of the three uses apart


def fit(
    network: nn.Module, task: Task, schedule: Schedule, seed: int, path: Path, on_step: OnStep
) -> Checkpoint:
    """Train to the schedule's end, going on from the checkpoint at `path` if there is one."""
    average = copy.deepcopy(network).eval().requires_grad_(False)
    optimiser = build_optimiser(network, schedule)
    state = Checkpoint([], {}, {}, {}, {})
    if path.exists():
        state = Checkpoint.load(path)
        network.load_state_dict(state.network)
        average.load_state_dict(state.average)
        restore_optimiser(optimiser, state.optimiser)

    held_out = held_out_batches(task, schedule, seed)
    for index in range(len(state.history), schedule.rounds):
        started = time.monotonic()
        sampler = task.training_sampler(average, np.random.default_rng([seed, _MINING, index]))
        count = schedule.steps_per_round * schedule.batch_size
        batches = _batches(_Samples(sampler, (seed, _SAMPLES, index), count), schedule.batch_size)
        losses = []
        network.train()
        for step, batch in enumerate(batches, index * schedule.steps_per_round):
            rate = learning_rate(schedule, step)
            losses.append(_learn(network, _loss(network, task, batch), optimiser, rate))
            if not math.isfinite(losses[-1]):
                raise ModelError(f"training diverged at step {step + 1}; lower the learning rate")
            _update_average(average, network, step)
            on_step(step + 1, sum(losses) / len(losses))

        with torch.inference_mode():
            judged = float(np.mean([_loss(average, task, batch).item() for batch in held_out]))
        improved = all(judged < past.held_out_loss for past in state.history)
        state = Checkpoint(
            [*state.history, Round(float(np.mean(losses)), judged, time.monotonic() - started)],
            network.state_dict(),
            average.state_dict(),
            copy.deepcopy(average.state_dict()) if improved else state.best,
            optimiser_tensors(optimiser),
        )
        state.save(path)
    return state


def held_out_batches(task: Task, schedule: Schedule, seed: int) -> list[Batch]:
    sampler = task.held_out_sampler(np.random.default_rng([seed, _HELD_OUT]))
    count = min(_HELD_OUT_BATCHES, schedule.steps_per_round) * schedule.batch_size
    return list(DataLoader(_Samples(sampler, (seed, _HELD_OUT, 1), count), schedule.batch_size))


def _loss(network: nn.Module, task: Task, batch: Batch) -> Tensor:
    device = next(network.parameters()).device
    batch = {name: tensor.to(device, non_blocking=True) for name, tensor in batch.items()}
    with mixed_precision(device):
        outputs = network(batch["pixels"])
    return task.loss(outputs, batch)


def _learn(
    network: nn.Module, loss: Tensor, optimiser: torch.optim.Optimizer, rate: float
) -> float:
    network.zero_grad()
    torch.autograd.backward(loss)
    nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT)
    for group in optimiser.param_groups:
        group["lr"] = rate
    optimiser.step()
    return loss.item()


@torch.no_grad()
def _update_average(average: nn.Module, network: nn.Module, step: int) -> None:
    """The average looks back over about a twentieth of the steps so far, and 1000 at most."""
    share = max(0.001, 20 / (step + 20))
    pairs = zip(_floats(average), _floats(network), strict=True)
    for mean, value in pairs:
        mean.lerp_(value, share)


def _floats(network: nn.Module) -> list[Tensor]:
    return [t for t in (*network.parameters(), *network.buffers()) if t.is_floating_point()]


@dataclass(frozen=True)
class _Samples(Dataset[Sample]):
    sampler: Sampler
    seed: tuple[int, ...]
    count: int

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Sample:
        return self.sampler(np.random.default_rng([*self.seed, index]))


def _batches(samples: _Samples, batch_size: int) -> Iterator[Batch]:
    """Half the cores make samples and half learn: threads that must share a core stall badly."""
    cores = torch.get_num_threads()
    workers = max(1, cores // 2)
    torch.set_num_threads(max(1, cores - workers))
    try:
        yield from DataLoader(samples, batch_size, num_workers=workers, worker_init_fn=_one_thread)
    finally:
        torch.set_num_threads(cores)


def _one_thread(_worker: int) -> None:
    cv2.setNumThreads(0)

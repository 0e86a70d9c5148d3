"""The one training loop. It knows a network only through its `Task`."""

import copy
import math
import time
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Protocol

import msgspec
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from dronespot.core.errors import ModelError, UsageError
from dronespot.training.batches import batches
from dronespot.training.checkpoint import Checkpoint, Round, optimiser_tensors, restore_optimiser
from dronespot.training.hardware import processes, rank
from dronespot.training.optimiser import build_optimiser, learning_rate
from dronespot.training.recipe import Schedule
from dronespot.training.task import FITNESS, Batch, Task, batch_loss

_MAX_GRADIENT = 10.0
_MINING, _SAMPLES = range(2)  # keep the seeds of the two uses apart


class Observer(Protocol):
    def stepped(self, done: int, steps: int, loss: float, batch: Batch) -> None:
        """`loss` is the mean of the round so far."""

    def round_ended(self, history: list[Round], rounds: int) -> None: ...


def fit(
    network: nn.Module, task: Task, schedule: Schedule, seed: int, path: Path, observer: Observer
) -> Checkpoint:
    """Train to the schedule's end, going on from the checkpoint at `path` if there is one."""
    if not schedule.steps_per_round:
        steps = math.ceil(task.epoch_size / schedule.batch_size)
        schedule = msgspec.structs.replace(schedule, steps_per_round=steps)
    learner = _Learner(network, schedule)
    if path.exists():
        state = Checkpoint.load(path)
        learner.restore(state)
    else:
        state = learner.checkpoint([], best=None)
        if not schedule.rounds and rank() == 0:
            state.save(path)

    for index in range(len(state.history), schedule.rounds):
        started, total = time.monotonic(), 0.0
        sampler = task.sampler(learner.average, np.random.default_rng([seed, _MINING, index]))
        first = index * schedule.steps_per_round
        for step, batch in enumerate(
            batches(sampler, schedule, (seed, _SAMPLES, index), learner.device), first
        ):
            total += learner.learn(task, batch, step)
            observer.stepped(step + 1, schedule.steps, total / (step + 1 - first), batch)

        with torch.inference_mode():
            figures = task.judge(learner.average)
        if not math.isfinite(figures[FITNESS]):
            raise ModelError(f"training diverged in round {index + 1}; lower the learning rate")
        ended = Round(total / schedule.steps_per_round, time.monotonic() - started, figures)
        beaten = any(past.figures[FITNESS] > figures[FITNESS] for past in state.history)
        state = learner.checkpoint([*state.history, ended], best=state if beaten else None)
        if rank() == 0:
            state.save(path)
        observer.round_ended(state.history, schedule.rounds)
    return state


class _Learner:
    """A network with its optimiser and its running average."""

    def __init__(self, network: nn.Module, schedule: Schedule) -> None:
        if schedule.batch_size % processes():
            raise UsageError(
                f"{processes()} processes cannot share a batch of {schedule.batch_size}"
            )
        self.average = copy.deepcopy(network).eval().requires_grad_(False)
        self.device = next(network.parameters()).device
        self._network, self._schedule = network.train(), schedule
        _freeze(network, schedule.freeze)
        self._optimiser = build_optimiser(network, schedule)
        # This wrapper averages the gradients of all processes.
        self._shared = DistributedDataParallel(network) if processes() > 1 else network

    def learn(self, task: Task, batch: Batch, step: int) -> float:
        loss = batch_loss(self._shared, task, batch)
        self._optimiser.zero_grad()
        torch.autograd.backward(loss)
        gradient = nn.utils.clip_grad_norm_(self._network.parameters(), _MAX_GRADIENT)
        if not (loss + gradient).isfinite():
            raise ModelError(f"training diverged at step {step + 1}; lower the learning rate")
        for group in self._optimiser.param_groups:
            group["lr"] = learning_rate(self._schedule, step)
        self._optimiser.step()

        # The average looks back over about a twentieth of the steps so far, and 1000 at most.
        with torch.no_grad():
            for mean, value in zip(_floats(self.average), _floats(self._network), strict=True):
                mean.lerp_(value, max(0.001, 20 / (step + 20)))
        return loss.item()

    def checkpoint(self, history: list[Round], best: Checkpoint | None) -> Checkpoint:
        """The present state, with the best weights of `best`, or else the present average."""
        average = copy.deepcopy(self.average.state_dict())
        moments = optimiser_tensors(self._optimiser)
        return Checkpoint(
            history, self._network.state_dict(), average, best.best if best else average, moments
        )

    def restore(self, state: Checkpoint) -> None:
        self._network.load_state_dict(state.network)
        self.average.load_state_dict(state.average)
        restore_optimiser(self._optimiser, state.optimiser)


def _freeze(network: nn.Module, patterns: tuple[str, ...]) -> None:
    for pattern in patterns:
        modules = [module for name, module in network.named_modules() if fnmatchcase(name, pattern)]
        if not modules:
            raise UsageError(f"freeze: the network has no module called {pattern}")
        for module in modules:
            module.eval().requires_grad_(False)


def _floats(network: nn.Module) -> list[Tensor]:
    return [t for t in (*network.parameters(), *network.buffers()) if t.is_floating_point()]

"""A round's samples, made by worker processes and dealt out to the training processes."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from dronespot.training.hardware import processes, rank
from dronespot.training.recipe import Schedule
from dronespot.training.task import Batch, Sample, Sampler


@dataclass(frozen=True)
class _Samples(Dataset[Sample]):
    sampler: Sampler
    seed: tuple[int, ...]

    def __getitem__(self, index: int) -> Sample:
        return self.sampler(np.random.default_rng([*self.seed, index]), index)


def batches(
    sampler: Sampler, schedule: Schedule, seed: tuple[int, ...], device: torch.device
) -> Iterator[Batch]:
    """This process's share of each batch. Together they are the same for any number of them."""
    indices = range(rank(), schedule.steps_per_round * schedule.batch_size, processes())
    cores = torch.get_num_threads()
    # On a CPU half the cores make samples and half learn: threads that share a core stall badly.
    workers = max(1, cores // 2) if device.type == "cpu" else min(8, max(2, cores - 1))
    torch.set_num_threads(max(1, cores - workers))
    try:
        yield from DataLoader(
            _Samples(sampler, seed),
            schedule.batch_size // processes(),
            sampler=indices,
            num_workers=workers,
            worker_init_fn=_one_thread,
            pin_memory=device.type == "cuda",
        )
    finally:
        torch.set_num_threads(cores)


def _one_thread(_worker: int) -> None:
    cv2.setNumThreads(0)

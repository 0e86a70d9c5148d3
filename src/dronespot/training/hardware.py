"""Which processors train, at what precision, and how those of one `torchrun` work together."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import distributed


def best_device() -> torch.device:
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    if device.type == "cuda":
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    return torch.device("cpu") if processes() > 1 else device  # Apple's GPUs cannot team up


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the processor has it. Emulated, it is slower than float32."""
    if device.type == "cpu":
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    else:
        native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def processes() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def rank() -> int:
    """This process's number. Only number 0 writes files."""
    return int(os.environ.get("RANK", 0))


@contextmanager
def team() -> Iterator[None]:
    """Joins the other processes, if `torchrun` started several."""
    if processes() == 1:
        yield
        return
    if best_device().type == "cuda":
        torch.cuda.set_device(best_device())
    distributed.init_process_group("nccl" if best_device().type == "cuda" else "gloo")
    try:
        yield
    finally:
        distributed.destroy_process_group()


def wait_for_all() -> None:
    if processes() > 1:
        distributed.barrier()


@contextmanager
def first_alone() -> Iterator[None]:
    """Process 0 runs the body before the others do, so that they find the files it wrote."""
    if rank() > 0:
        wait_for_all()
    yield
    if rank() == 0:
        wait_for_all()

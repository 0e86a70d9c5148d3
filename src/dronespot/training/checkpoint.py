"""One network's whole training state in one safetensors file. Nothing is pickled."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec
import safetensors
import safetensors.torch
import torch
from torch import Tensor

from dronespot.core.atomic import write_atomically
from dronespot.core.errors import ModelError, cause

FORMAT_VERSION = 1

Weights = dict[str, Tensor]


class Round(msgspec.Struct, frozen=True):
    loss: float
    seconds: float
    figures: dict[str, float]


@dataclass(frozen=True)
class Checkpoint:
    history: list[Round]
    network: Weights
    average: Weights
    best: Weights
    """The average as it stood after the round that was judged best."""
    optimiser: Weights

    def save(self, path: Path) -> None:
        tensors = {
            f"{part}/{name}": tensor.detach().cpu().contiguous().clone()
            for part in _PARTS
            for name, tensor in getattr(self, part).items()
        }
        history = msgspec.json.encode(self.history).decode()
        metadata = {"format_version": str(FORMAT_VERSION), "history": history}
        write_atomically(path, safetensors.torch.save(tensors, metadata))

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        try:
            with safetensors.safe_open(path, "pt") as file:
                metadata = file.metadata() or {}
            if int(metadata["format_version"]) > FORMAT_VERSION:
                raise ModelError(f"{path}: written by a newer dronespot; upgrade to open it")
            history = msgspec.json.decode(metadata["history"], type=list[Round])
            tensors = safetensors.torch.load(path.read_bytes())
        except (OSError, KeyError, ValueError, safetensors.SafetensorError) as error:
            raise ModelError(f"{path}: not a dronespot checkpoint ({cause(error)})") from error
        return cls(history, *(under(tensors, part) for part in _PARTS))


_PARTS = ("network", "average", "best", "optimiser")


def under(tensors: Mapping[str, Tensor], prefix: str) -> Weights:
    """The tensors named `prefix/name`, by name."""
    start = f"{prefix}/"
    return {key.removeprefix(start): t for key, t in tensors.items() if key.startswith(start)}


def optimiser_tensors(optimiser: torch.optim.Optimizer) -> Weights:
    return {
        f"{index}/{name}": tensor
        for index, state in optimiser.state_dict()["state"].items()
        for name, tensor in state.items()
    }


def restore_optimiser(optimiser: torch.optim.Optimizer, tensors: Weights) -> None:
    parameters = [p for group in optimiser.param_groups for p in group["params"]]
    state = {
        # A fused optimiser assumes that a state is laid out in memory like its parameter.
        index: {
            name: torch.empty_like(parameter).copy_(tensor) if tensor.ndim else tensor.clone()
            for name, tensor in under(tensors, str(index)).items()
        }
        for index, parameter in enumerate(parameters)
    }
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})

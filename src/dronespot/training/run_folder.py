"""The folder in which a training run keeps its recipe, checkpoints and samples."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from dronespot.core.atomic import write_atomically
from dronespot.core.errors import OutputError, UsageError, cause
from dronespot.training.recipe import Recipe, load_recipe


class Inputs(msgspec.Struct, frozen=True):
    """What a run was started with besides its recipe, so that `--resume` needs nothing else."""

    data: str
    start: str | None


@dataclass(frozen=True)
class RunFolder:
    path: Path
    recipe: Recipe
    inputs: Inputs

    @classmethod
    def create(cls, path: Path, recipe: Recipe, inputs: Inputs) -> "RunFolder":
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise UsageError(f"{path}: already in use; pass --resume, or choose another --out")
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"{path}: {cause(error)}") from error
        write_atomically(path / "recipe.toml", msgspec.toml.encode(recipe))
        write_atomically(path / "inputs.json", msgspec.json.encode(inputs))
        return cls(path, recipe, inputs)

    @classmethod
    def open(cls, path: Path) -> "RunFolder":
        try:
            inputs = msgspec.json.decode((path / "inputs.json").read_bytes(), type=Inputs)
        except (OSError, msgspec.DecodeError) as error:
            raise UsageError(f"{path}: not a folder that `dronespot train` wrote") from error
        return cls(path, load_recipe(path / "recipe.toml"), inputs)

    def checkpoint(self, network: str) -> Path:
        return self.path / f"{network}.safetensors"

    def samples(self, network: str) -> Path:
        """Held-out inputs, on which the export is calibrated and checked."""
        return self.path / f"{network}-samples.npy"

"""The folder in which a training run keeps its recipe, start, checkpoints and samples."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from dronespot.core.atomic import require_empty, write_atomically
from dronespot.core.errors import UsageError
from dronespot.core.model_file import EXPERT, ModelFile, shipped_models
from dronespot.core.text import read_text
from dronespot.training.recipe import ExpertSchedule, Recipe, TwoStageRecipe, VideoRecipe
from dronespot.training.recipe_file import load_recipe

_RECIPE = "recipe.toml"


@dataclass(frozen=True)
class RunFolder:
    path: Path
    recipe: Recipe

    @classmethod
    def claim(cls, path: Path, recipe: Recipe) -> "RunFolder":
        """A run that may be started in `path`. Nothing is written until `begin`."""
        require_empty(path, "pass --resume, or choose another --out")
        if not recipe.data and not (recipe.negatives and recipe.start):
            raise UsageError("a run needs --data, or --negatives and a model to begin from")
        if isinstance(recipe, VideoRecipe) and not recipe.start:
            raise UsageError("this recipe needs --from, the model that is to get its scorer")
        return cls(path, _absolute(_begun_from(recipe) if recipe.start else recipe))

    @classmethod
    def open(cls, path: Path) -> "RunFolder":
        if not (path / _RECIPE).is_file():
            raise UsageError(f"{path}: not a folder that `dronespot train` wrote")
        return cls(path, load_recipe(path / _RECIPE))

    def require_settings(self, recipe: str | None, overrides: Mapping[str, Any]) -> None:
        """A resumed run may be given its settings again, but not other ones."""
        found = (
            "data",
            "negatives",
            "start",
            "look_alikes",
            "luma",
        )  # no recipe file need name them
        kept = {key: getattr(self.recipe, key) for key in found if hasattr(self.recipe, key)}
        given = load_recipe(recipe or self.path / _RECIPE, kept | dict(overrides))
        # What `start` held when the run began is known only from the run's own recipe.
        if self.recipe not in (_absolute(given), _absolute(_if_start_lacks_expert(given))):
            raise UsageError(f"{self.path}: cannot go on with other settings than its {_RECIPE}")

    def begin(self, start: ModelFile | None) -> None:
        if start and not self.kept_start.exists():
            write_atomically(self.kept_start, start.path.read_bytes())
        if not (self.path / _RECIPE).exists():
            write_atomically(self.path / _RECIPE, msgspec.toml.encode(self.recipe))

    @property
    def kept_start(self) -> Path:
        """A model file, but without the suffix, so that it is not taken for the run's result."""
        return self.path / "start.zip"

    def first_model_format(self) -> int:
        """Of the release that began a two-stage run, up to 3. Each added a key to the recipe."""
        keys = msgspec.toml.decode(read_text(self.path / _RECIPE))
        return 1 + ("look_alikes" in keys) + (EXPERT in keys)

    def checkpoint(self, network: str) -> Path:
        return self.path / f"{network}.safetensors"

    def samples(self, network: str) -> Path:
        """Held-out inputs, on which the export is calibrated and checked."""
        return self.path / f"{network}-samples.npy"


def _begun_from(recipe: Recipe) -> Recipe:
    """With the look-alikes of `start` unless it names its own, and an expert only if one exists."""
    start = ModelFile.open(recipe.start)
    card = start.card
    if card.classes != recipe.classes:
        raise UsageError(f"{recipe.start}: finds {card.classes}, but the recipe {recipe.classes}")
    if isinstance(recipe, VideoRecipe):
        if not card.verify:
            raise UsageError(f"{recipe.start}: only a two-stage model takes a scorer")
        return msgspec.structs.replace(recipe, look_alikes=card.look_alikes)
    if not isinstance(recipe, TwoStageRecipe):
        return recipe
    look_alikes, luma = recipe.look_alikes or card.look_alikes, recipe.luma or card.scan.luma
    recipe = msgspec.structs.replace(recipe, look_alikes=look_alikes, luma=luma)
    return recipe if EXPERT in start.graph_names() else _if_start_lacks_expert(recipe)


def _if_start_lacks_expert(recipe: Recipe) -> Recipe:
    if isinstance(recipe, TwoStageRecipe) and recipe.start and not recipe.expert.pretrained:
        return msgspec.structs.replace(recipe, expert=ExpertSchedule())
    return recipe


def _absolute(recipe: Recipe) -> Recipe:
    """So that the run can be resumed from any folder."""

    def resolved(path: str) -> str:
        return path and str(Path(path).resolve())

    return msgspec.structs.replace(
        recipe,
        data=resolved(recipe.data),
        negatives=tuple(map(resolved, recipe.negatives)),
        start=recipe.start if recipe.start in shipped_models() else resolved(recipe.start),
    )

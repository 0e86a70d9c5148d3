"""Recipes from TOML, with settings overridden."""

from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import msgspec

from dronespot.core.errors import UsageError
from dronespot.core.settings import load_settings
from dronespot.training.recipe import Recipe


def load_recipe(recipe: str | Path, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """A shipped recipe by name, or a file. Overrides are keyed like `schedule.rounds`."""
    folder = Path(str(resources.files("dronespot.training") / "recipes"))
    shipped = {path.stem: path for path in sorted(folder.glob("*.toml"))}
    path = shipped.get(str(recipe), Path(recipe))
    if not path.is_file():
        raise UsageError(f"{recipe}: neither a file nor a shipped recipe ({', '.join(shipped)})")
    loaded: Recipe = load_settings(path, Recipe, overrides)
    return loaded


def parse_value(text: str) -> Any:
    """A TOML value, or else the text itself, so that a shell user need not quote words."""
    try:
        return msgspec.toml.decode(f"value = {text}")["value"]
    except msgspec.DecodeError:
        return text

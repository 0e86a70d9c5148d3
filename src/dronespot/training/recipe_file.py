"""Recipes from TOML, with settings overridden."""

import difflib
import re
from collections.abc import Iterator, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import msgspec

from dronespot.core.errors import InputError, UsageError
from dronespot.core.text import read_text
from dronespot.training.recipe import Recipe


def load_recipe(recipe: str | Path, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """A shipped recipe by name, or a file. Overrides are keyed like `schedule.rounds`."""
    folder = Path(str(resources.files("dronespot.training") / "recipes"))
    shipped = {path.stem: path for path in sorted(folder.glob("*.toml"))}
    path = shipped.get(str(recipe), Path(recipe))
    if not path.is_file():
        raise UsageError(f"{recipe}: neither a file nor a shipped recipe ({', '.join(shipped)})")
    try:
        settings = msgspec.toml.decode(read_text(path))
        for key, value in (overrides or {}).items():
            _override(settings, key, value)
        loaded: Recipe = msgspec.convert(settings, Recipe)
    except msgspec.DecodeError as error:
        raise UsageError(f"{recipe}: {error}{_suggestion(str(error))}") from error
    except InputError as error:
        raise UsageError(str(error)) from error
    return loaded


def parse_value(text: str) -> Any:
    """A TOML value, or else the text itself, so that a shell user need not quote words."""
    try:
        return msgspec.toml.decode(f"value = {text}")["value"]
    except msgspec.DecodeError:
        return text


def _override(settings: Any, key: str, value: Any) -> None:
    *tables, last = key.split(".")
    try:
        for name in tables:
            is_list = isinstance(settings, list)
            settings = settings[int(name)] if is_list else settings.setdefault(name, {})
        settings[int(last) if isinstance(settings, list) else last] = value
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise UsageError(f"{key} is no setting of this recipe") from error


def _suggestion(message: str) -> str:
    unknown = re.search(r"unknown field `(.*?)`", message)
    known = set(_keys(msgspec.inspect.type_info(Recipe))) - {unknown and unknown[1]}
    close = difflib.get_close_matches(unknown[1], sorted(known), n=1) if unknown else []
    return f"; did you mean `{close[0]}`?" if close else ""


def _keys(kind: object) -> Iterator[str]:
    for field in getattr(kind, "fields", ()):
        yield field.name
        yield from _keys(getattr(field.type, "item_type", field.type))
    for member in getattr(kind, "types", ()):
        yield from _keys(member)

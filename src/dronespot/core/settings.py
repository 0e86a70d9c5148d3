"""Settings from a TOML file into a typed structure, with a plain message for each mistake."""

import difflib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from dronespot.core.errors import InputError, UsageError
from dronespot.core.text import read_text


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A misspelt key is refused, not ignored."""


def load_settings(path: Path, kind: Any, overrides: Mapping[str, Any] | None = None) -> Any:
    """Overrides are keyed like `schedule.rounds`."""
    try:
        settings = _with_included(path)
        for key, value in (overrides or {}).items():
            _override(settings, key, value)
        return msgspec.convert(settings, kind)
    except msgspec.DecodeError as error:
        raise UsageError(f"{path}: {error}{_suggestion(str(error), kind)}") from error
    except InputError as error:
        raise UsageError(str(error)) from error


def _with_included(path: Path, including: tuple[Path, ...] = ()) -> dict[str, Any]:
    """`include` names a file of defaults, which may include another.

    Lists outside tables are joined, with the included entries first. A list inside a table is
    one value, such as three gains of colour, and is replaced.
    """
    text = read_text(path)
    if path.resolve() in including:
        raise UsageError(f"{path}: includes itself")
    try:
        own: dict[str, Any] = msgspec.toml.decode(text)
    except msgspec.DecodeError as error:
        raise UsageError(f"{path}: {error}") from error
    if "include" not in own:
        return own
    if not isinstance(name := own.pop("include"), str):
        raise UsageError(f"{path}: `include` takes the name of one file, in quotes")
    included = _with_included(path.parent / name, (*including, path.resolve()))
    for key, value in included.items():
        both_lists = isinstance(value, list) and isinstance(own.get(key), list)
        own[key] = value + own[key] if both_lists else _merged(value, own.get(key, value))
    return own


def _merged(default: Any, value: Any) -> Any:
    """`value`, but two tables are merged key by key."""
    if not (isinstance(default, dict) and isinstance(value, dict)):
        return value
    return default | {key: _merged(default.get(key), inner) for key, inner in value.items()}


def _override(settings: Any, key: str, value: Any) -> None:
    *tables, last = key.split(".")
    try:
        for name in tables:
            is_list = isinstance(settings, list)
            settings = settings[int(name)] if is_list else settings.setdefault(name, {})
        if isinstance(settings, list):
            settings[int(last)] = value
        else:
            settings[last] = _merged(settings.get(last), value)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise UsageError(f"{key} is no setting of this file") from error


def _suggestion(message: str, kind: Any) -> str:
    unknown = re.search(r"unknown field `(.*?)`", message)
    known = set(_keys(msgspec.inspect.type_info(kind))) - {unknown and unknown[1]}
    close = difflib.get_close_matches(unknown[1], sorted(known), n=1) if unknown else []
    return f"; did you mean `{close[0]}`?" if close else ""


def _keys(kind: object) -> Iterator[str]:
    for field in getattr(kind, "fields", ()):
        yield field.name
        yield from _keys(getattr(field.type, "item_type", field.type))
    for member in getattr(kind, "types", ()):
        yield from _keys(member)

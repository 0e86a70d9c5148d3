"""Matching a dataset's class names to a model's."""

from collections.abc import Iterable, Mapping, Sequence

from dronespot.core.errors import InputError

OTHER = -1
"""The index of an object that belongs to none of the model's classes."""

_SYNONYMS = dict.fromkeys(
    ("drones", "mav", "multirotor", "quadcopter", "uas", "uav", "uavs"), "drone"
) | {"birds": "bird", "aeroplane": "airplane", "plane": "airplane"}
_LOOK_ALIKES = ("aircraft", "airplane", "balloon", "bird", "helicopter", "kite", "other")


def match_classes(
    names: Iterable[str], classes: Sequence[str], rename: Mapping[str, str] | None = None
) -> dict[str, int]:
    """Each name's index in `classes`, or OTHER for a known look-alike. Any other is refused."""
    names = sorted(set(names))
    renamed = {_plain(old): new for old, new in (rename or {}).items()}
    if names == ["0"]:  # a YOLO folder with one class and no list of names
        renamed.setdefault("0", classes[0])
    indices = dict.fromkeys(_LOOK_ALIKES, OTHER) | {_plain(c): i for i, c in enumerate(classes)}
    plain = {name: _plain(renamed.get(_plain(name), name)) for name in names}
    if unknown := [name for name in names if plain[name] not in indices]:
        raise InputError(
            f"cannot tell what the labels {', '.join(map(repr, unknown))} are: rename each to"
            f" {' or '.join(classes)} or other, as in --rename {unknown[0]}={classes[0]}"
        )
    return {name: indices[plain[name]] for name in names}


def _plain(name: str) -> str:
    name = name.strip().lower()
    return _SYNONYMS.get(name, name)

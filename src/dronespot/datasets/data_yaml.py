"""A YOLO dataset's `data.yaml`: the names of its classes, and which pictures are in each split."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import yaml

from dronespot.core.errors import InputError
from dronespot.core.text import read_text
from dronespot.datasets.dataset import SPLITS
from dronespot.datasets.folder import MEDIA_SUFFIXES, Folder
from dronespot.datasets.rows import whole
from dronespot.datasets.splits import split_named
from dronespot.media.files import find_files

YAML_SUFFIXES = (".yaml", ".yml")

_OWN_KEYS = re.compile(r"\bnames\W?\s*:|^train\s*:.*^val\s*:", re.MULTILINE | re.DOTALL)
# Roboflow writes these even for a split that it did not export. Their `../` leads nowhere.
_ROBOFLOW_PATHS = ("../train/images", "../valid/images", "../test/images")


@dataclass(frozen=True)
class DataYaml:
    file: Path
    root: Path
    """Where its `path` leads, or else the file's own folder."""
    names: dict[int, str]
    splits: dict[str, list[str]]
    """The folders, lists and pictures of each split, as written."""
    from_roboflow: bool

    @classmethod
    def load(cls, file: Path) -> "DataYaml":
        text = read_text(file)
        try:
            content = yaml.safe_load(text)
            if not isinstance(content, dict):
                raise ValueError("expected keys such as `names`, `train` and `val`")
            stated = [(split_named(str(key)), value) for key, value in content.items() if value]
            splits = {split: _entries(split, value) for split, value in stated if split}
            root = _locate(str(content.get("path") or "."), file.parent) or file.parent
            return cls(file, root, _names(content.get("names", [])), splits, "roboflow" in content)
        except yaml.YAMLError as error:
            raise InputError(f"{file}: not valid YAML ({' '.join(str(error).split())})") from error
        except (ValueError, RecursionError) as error:
            raise InputError(f"{file}: {error}") from error

    def members(self, folder: Folder) -> dict[Path, str]:
        """Each stated picture's split. A folder within another split's folder keeps its own."""
        places = [
            (place, split)
            for split in SPLITS
            for entry in self.splits.get(split, ())
            for place in self._places(folder, split, entry)
        ]
        members: dict[Path, str] = {}
        claimed: dict[Path, str] = {}
        for place, split in sorted(places, key=lambda pair: len(folder.real(pair[0]).parts)):
            first = claimed.setdefault(folder.real(place), split)
            if first == split:
                pictures = find_files(place, MEDIA_SUFFIXES) if place.is_dir() else [place]
                members |= dict.fromkeys(pictures, split)
            elif first == "train":
                folder.warn(self.file, f"{place} is in both train and {split}, and counts as train")
        return members

    def _places(self, folder: Folder, split: str, entry: str) -> list[Path]:
        place = _locate(entry, self.root, self.file.parent)
        if place and place.is_file() and place.suffix.lower() not in MEDIA_SUFFIXES:
            places = list(self._listed(folder, place))
        else:
            places = (
                [place] if place and (place.is_file() or find_files(place, MEDIA_SUFFIXES)) else []
            )
        if not places:
            optional = entry in _ROBOFLOW_PATHS and (self.from_roboflow or split == "test")
            note = folder.warn if optional else folder.refuse
            note(self.file, f"{split} is said to be {entry}, but no picture is there")
        return places

    def _listed(self, folder: Folder, file: Path) -> Iterator[Path]:
        for line, row in folder.rows(file):
            if place := _locate(row, file.parent, self.root):
                yield place
            else:
                folder.warn(file, f"{row} is listed, but not there", line)


def find_yamls(folder: Folder) -> dict[Path, DataYaml]:
    """By the folder that each describes. Of several in one folder, it is the one called `data`."""
    files = [
        file
        for file in folder.files(*YAML_SUFFIXES)
        if file.stem == "data" or _OWN_KEYS.search(read_text(file))
    ]
    found: dict[Path, DataYaml] = {}
    for file in sorted(files, key=lambda file: (len(file.parts), file.stem != "data")):
        if found.keys().isdisjoint(file.parents):
            found[file.parent] = DataYaml.load(file)
        elif (first := found.get(file.parent)) and first.file.stem != "data":
            other = DataYaml.load(file)
            if (other.names, other.splits) != (first.names, first.splits):
                raise InputError(f"{first.file} and {file} disagree: give the one that is meant")
    return found


def _names(names: object) -> dict[int, str]:
    if not isinstance(names, list | dict):
        raise ValueError("expected a list called `names`")
    pairs = enumerate(names) if isinstance(names, list) else names.items()
    return {whole(index): str(name) for index, name in pairs}


def _entries(split: str, value: object) -> list[str]:
    entries = value if isinstance(value, list) else [value]
    if not all(isinstance(entry, str | int) for entry in entries):
        raise ValueError(f"expected a path or a list of paths for `{split}`")
    return [str(entry) for entry in entries]


def _locate(text: str, *bases: Path) -> Path | None:
    """What a path means here. One from another machine is known by how it ends."""
    written = PureWindowsPath(text)  # which takes either kind of slash
    path = Path(text.replace("\\", "/"))
    if text in _ROBOFLOW_PATHS:
        readings = [Path(*path.parts[1:]), path]
    elif written.anchor:
        readings = [path, *(Path(*written.parts[n:]) for n in range(1, len(written.parts)))]
    else:
        readings = [Path(os.path.expanduser(path)), Path(*(p for p in path.parts if p != ".."))]  # noqa: PTH111
    places = (base / reading for reading in readings for base in bases)
    return next(filter(os.path.exists, places), None)

"""Which picture or video a label file means, where several have its name."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cache, partial
from pathlib import Path, PureWindowsPath
from re import Pattern

from dronespot.datasets.folder import Folder
from dronespot.datasets.rows import whole


def pair(
    folder: Folder, namesakes: Mapping[Path, Sequence[Path]], listed_in: Path | None = None
) -> dict[Path, Path]:
    """For each label file, the namesake whose folders are most like its own. None is used twice.

    With `listed_in`, the keys are not label files but the paths that this file gives.
    """
    shared = cache(partial(_shared_folders, folder))
    # Where names repeat, labels/b must not fall back on images/a for a picture that b lacks.
    outdone: set[tuple[Path, Path]] = set()
    for label, files in namesakes.items():
        if files[1:]:
            likeness = {file.parent: shared(label.parent, file.parent) for file in files}
            most = max(likeness.values())
            outdone |= {(label.parent, place) for place in likeness if likeness[place] < most}

    claims, refused = defaultdict(list), set()
    for label, files in namesakes.items():
        near = [file for file in files if (label.parent, file.parent) not in outdone]
        best = _best({file: -len(file.parts) for file in near})
        if best[1:]:
            subject = label.name if listed_in else "it"
            folder.refuse(listed_in or label, f"{subject} could refer to {best[0]} or to {best[1]}")
            refused.add(label)
        elif best:
            claims[best[0]].append(label)

    pairs = {}
    for file, labels in claims.items():
        first, *rivals = _best({label: shared(label.parent, file.parent) for label in labels})
        pairs[first] = file
        for rival in rivals:
            folder.refuse(listed_in or rival, f"both {first} and {rival} could mean {file}")
            refused.add(rival)

    for label in namesakes:
        if label not in pairs and label not in refused:
            missing = f"{label.name} is listed, but not there"
            folder.warn(listed_in or label, missing if listed_in else "no picture has this name")
    return {label: pairs[label] for label in namesakes if label in pairs}


def pair_listed(
    folder: Folder, file: Path, names: Iterable[str], hint: str = ""
) -> dict[str, Path]:
    """The files that `file` lists by path, name or stem. `hint` is a folder they may lie in."""
    paths = {}
    for name in names:
        written = PureWindowsPath(name)  # which takes either kind of slash
        paths[name] = file.parent.joinpath(hint, *written.parts[bool(written.anchor) :])
    pairs = pair(folder, {path: folder.by_name.get(path.name, []) for path in paths.values()}, file)
    return {name: pairs[path] for name, path in paths.items() if path in pairs}


def pair_pictures(folder: Folder, files: Iterable[Path]) -> dict[Path, Path]:
    return pair(folder, {file: folder.images_by_stem.get(file.stem, []) for file in files})


def pair_frames(
    folder: Folder, files: Iterable[Path], stem: Pattern[str], first: int
) -> Iterator[tuple[Path, dict[int, Path]]]:
    """Each video, with the label files of its frames. `stem` gives a video's name and a number."""
    groups: dict[Path, dict[int, Path]] = defaultdict(dict)
    for file in files:
        with folder.reading(file):
            if match := stem.fullmatch(file.stem):
                groups[file.parent / match[1]][whole(match[2], first) - first] = file
    videos = pair(folder, {group: folder.videos_by_stem[group.name] for group in groups})
    return ((video, groups[group]) for group, video in videos.items())


def names_a_frame(folder: Folder, file: Path, stem: Pattern[str]) -> bool:
    match = file.stem not in folder.images_by_stem and stem.fullmatch(file.stem)
    return bool(match and match[1] in folder.videos_by_stem)


def _shared_folders(folder: Folder, one: Path, other: Path) -> int:
    matcher = SequenceMatcher(None, folder.inside(one).parts, folder.inside(other).parts)
    return sum(block.size for block in matcher.get_matching_blocks())


def _best(scores: Mapping[Path, int]) -> list[Path]:
    most = max(scores.values(), default=0)
    return [path for path in scores if scores[path] == most]

"""Reading another detector's results: our JSON Lines, COCO results, or a folder of YOLO text."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path, PureWindowsPath

import msgspec

from dronespot.core.errors import InputError
from dronespot.core.text import read_text
from dronespot.datasets.dataset import Corners, Dataset, Item
from dronespot.datasets.folder import Folder, opening
from dronespot.datasets.layouts import yolo
from dronespot.datasets.pairing import pair
from dronespot.datasets.rows import from_size, numbers, whole


class Guess(msgspec.Struct):
    box: Corners
    score: float
    label: str
    track: int | None = None


@dataclass
class Prediction:
    guesses: list[Guess] = field(default_factory=list)
    time: float | None = None
    relative: bool = False


class _Row(msgspec.Struct):
    source: str
    detections: list[Guess]
    frame: int = 0
    time: float | None = None


class _CocoResult(msgspec.Struct):
    image_id: int | str
    category_id: int
    bbox: Corners
    score: float


def read_predictions(path: Path, dataset: Dataset) -> dict[Item, Prediction]:
    """Those for the dataset's items. It is an error if there are some, but none of them fits."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    read = _yolo if path.is_dir() else _coco if opening(path).startswith("[") else _jsonl
    pairs = list(read(path, dataset))
    fitting = {item: prediction for item, prediction in pairs if item}
    if pairs and not fitting:
        raise InputError(f"{path}: none of it is about a picture that is scored in {dataset.root}")
    if len(fitting) < sum(item is not None for item, _ in pairs):
        raise InputError(f"{path}: a picture or frame occurs twice")
    return fitting


Pairs = Iterator[tuple[Item | None, Prediction]]


def _jsonl(path: Path, dataset: Dataset) -> Pairs:
    frames = {(item.media, item.frame * item.in_video): item for item in dataset.items}
    by_name = defaultdict(set)
    for item in dataset.items:
        by_name[item.media.name].add(item.media)

    @cache
    def media(source: str) -> Path | None:
        """The very file, or, for results from elsewhere, the one whose path ends most alike."""
        parts = PureWindowsPath(source).parts
        named = sorted(by_name.get(parts[-1] if parts else "", ()))
        if same := [file for file in named if file.resolve() == Path(source).resolve()]:
            return same[0]
        if Path(source).resolve().is_relative_to(dataset.root.resolve()) and Path(source).exists():
            return None  # its namesake in another split
        for depth in range(1, len(parts) + 1):
            named = [file for file in named if file.parts[-depth:] == parts[-depth:]]
            if len(named) <= 1:
                return named[0] if named else None
        raise InputError(f"{path}: {source} could be {named[0]} or {named[1]}")

    for line, text in enumerate(read_text(path).split("\n"), 1):
        if text.strip():
            try:
                row = msgspec.json.decode(text, type=_Row)
            except msgspec.DecodeError as error:
                raise InputError(f"{path}, line {line}: {error}") from error
            file = media(row.source)
            own = frames.get((file, row.frame)) if file else None
            yield own, Prediction(row.detections, row.time if own and own.in_video else None)


def _coco(path: Path, dataset: Dataset) -> Pairs:
    by_image = defaultdict(list)
    try:
        for result in msgspec.json.decode(read_text(path), type=list[_CocoResult]):
            # Outside a COCO dataset, categories count from 1 where its classes count from 0.
            number = result.category_id - (dataset.layout != "coco")
            guess = Guess(from_size(result.bbox), result.score, _class_name(dataset, number))
            by_image[_plain_id(result.image_id)].append(guess)
    except ValueError as error:
        raise InputError(f"{path}: not COCO results ({error})") from error
    # Files that happen to be named by number must not be mistaken for a COCO file's ids.
    keyed = dataset.layout == "coco" and all(image.isdecimal() for image in by_image)
    find = _finder(path, dataset.items, lambda item: _plain_id(item.key if keyed else item.stem))
    return ((find(image), Prediction(guesses)) for image, guesses in by_image.items())


def _yolo(path: Path, dataset: Dataset) -> Pairs:
    folder = Folder(path)
    names, files = yolo.class_names(folder), folder.files(".txt")
    items = {item.media.with_name(item.stem): item for item in dataset.items}
    by_stem = defaultdict(list)
    for item in dataset.items:
        by_stem[item.stem].append(item.media.with_name(item.stem))
    pairs = pair(folder, {file: by_stem[file.stem] for file in files if file.stem in by_stem})
    replace(dataset, problems=folder.problems).sound()
    folder.problems.clear()  # warnings of files about pictures that are not scored
    for file in files:
        if file.name == "classes.txt":
            continue
        guesses = []
        for line, row in folder.rows(file):
            with folder.reading(file, line):
                index, *box, score = numbers(row.split(), 6)
                name = names[whole(index)] if names else _class_name(dataset, whole(index))
                guesses.append(Guess(yolo.parse_box(box), score, name))
        if folder.problems:
            raise InputError(f"{folder.problems[0]}; rows must be class x y width height score")
        yield items[pairs[file]] if file in pairs else None, Prediction(guesses, relative=True)


def _plain_id(value: object) -> str:
    return str(int(str(value))) if str(value).isdecimal() else str(value)


def _class_name(dataset: Dataset, number: int) -> str:
    if number not in dataset.classes:
        raise ValueError(
            f"its classes are not numbered like the dataset's, {dict(dataset.classes)}"
        )
    return dataset.classes[number]


def _finder(
    path: Path, items: Iterable[Item], key: Callable[[Item], str]
) -> Callable[[str], Item | None]:
    index = defaultdict(list)
    for item in items:
        index[key(item)].append(item)

    def find(name: str) -> Item | None:
        if len(index[name]) > 1:
            raise InputError(f"{path}: {name} could be {index[name][0].title} or another")
        return next(iter(index[name]), None)

    return find

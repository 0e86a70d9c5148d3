"""The pictures behind items, with each video decoded once."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from dronespot.core.errors import InputError
from dronespot.datasets.dataset import Item
from dronespot.media.frame import Frame
from dronespot.media.images import image_size, read_image
from dronespot.media.video import VideoReader


def by_media(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Runs of items that share a file."""
    for _, group in groupby(items, lambda item: item.media):
        yield list(group)


def load(items: Iterable[Item]) -> Iterator[tuple[Item, Frame]]:
    for group in by_media(items):
        if group[0].in_video:
            yield from _from_video(group[0].media, {item.frame: item for item in group})
        else:
            for item in group:
                yield item, Frame(read_image(item.media), item.frame / item.rate)


def media_size(item: Item) -> tuple[int, int]:
    if not item.in_video:
        return image_size(item.media)
    with VideoReader(item.media) as video:
        return next(iter(video)).planes.size


def _from_video(path: Path, wanted: dict[int, Item]) -> Iterator[tuple[Item, Frame]]:
    with VideoReader(path) as video:
        for index, frame in video.frames(wanted):
            yield wanted.pop(index), frame
    if wanted:
        raise InputError(f"{path}: frame {min(wanted)} is labelled, but cannot be decoded")

"""Pictures resized once and kept on disk, so that decoding 4K files does not starve a GPU."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dronespot.core.arrays import Boxes, Ints, Pixels
from dronespot.core.atomic import write_atomically
from dronespot.datasets.classes import OTHER
from dronespot.datasets.dataset import Item
from dronespot.datasets.pixels import load
from dronespot.media.resample import resize_to


@dataclass(frozen=True)
class Cached:
    item: Item
    file: Path
    size: tuple[int, int]
    boxes: Boxes
    """In the resized picture. Look-alikes are left out."""
    labels: Ints

    def pixels(self) -> Pixels:
        with np.load(self.file) as stored:
            pixels: Pixels = stored["pixels"]
        return pixels


def cache_resized(
    items: Sequence[Item], indices: Mapping[str, int], side: int, folder: Path
) -> list[Cached]:
    """Only what an earlier, interrupted run did not get to is decoded."""
    files = {item: folder / f"{number}.npz" for number, item in enumerate(items)}
    for item, frame in load(item for item in items if not files[item].exists()):
        pixels, content = resize_to(frame.pixels, side), io.BytesIO()
        size = frame.pixels.shape[1], frame.pixels.shape[0]
        corners = item.boxes(*size) * np.tile(np.divide(pixels.shape[1::-1], size), 2)
        np.savez(content, pixels=pixels, boxes=corners)
        write_atomically(files[item], content.getvalue())

    cached = []
    for item, file in files.items():
        labels = np.array([OTHER if one.crowd else indices[one.name] for one in item.labels], int)
        with np.load(file) as stored:
            size, corners = stored["pixels"].shape[1::-1], stored["boxes"]
        cached.append(Cached(item, file, size, corners[labels != OTHER], labels[labels != OTHER]))
    return cached

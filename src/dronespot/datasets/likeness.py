"""Which items show the same scene, and so must not lie on both sides of a split."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image

from dronespot.core.arrays import Floats, Ints, Pixels
from dronespot.datasets.dataset import Item
from dronespot.datasets.splits import own_folders

_SIDE = 12
_MAX_DISTANCE = 0.3  # between two fingerprints, as a share of the fainter one's detail
_CHUNK = 256
# DJI_0004_000001 is a frame of the video DJI_0004, and clip_frame12 of clip; IMG_0001 is a photo.
_FRAME_NAME = re.compile(
    r"(.*\d.*?)[-_ ]\d{3,}|(.*?)[-_ ]?frame[-_ ]?\d+|(.+_(?:mp4|mov|avi))-\d+", re.I
)


def origin(item: Item) -> str:
    """What its path says it was made from: a video, or the original of a Roboflow copy."""
    if item.sequence:
        return str(item.sequence)
    stem, copied, _ = item.media.stem.partition(".rf.")
    stem = stem.rpartition("_")[0] or stem if copied else stem
    if match := _FRAME_NAME.fullmatch(stem):
        stem = next(filter(None, match.groups()), "")  # frame_000001 is named by its folder alone
    elif not copied:
        return str(item.media)
    return "/".join([*own_folders(item.place), stem])


def fingerprint(pixels: Pixels) -> Floats:
    """The mean colour, then the edges of a thumbnail: all skies share their smooth shading."""
    small = np.asarray(Image.fromarray(pixels).resize((_SIDE, _SIDE), Image.Resampling.BOX), float)
    grey = small.mean(axis=2)
    edges = [np.diff(grey, axis=axis).ravel() for axis in (0, 1)]
    return np.concatenate(
        [small.mean(axis=(0, 1)), *(e - e.mean() for e in edges)], dtype=np.float32
    )


def look_alikes(prints: Floats) -> Iterator[tuple[int, Ints]]:
    """For each fingerprint, the indices of those that are nearly the same, itself among them."""
    lengths, detail = (prints**2).sum(axis=1), (prints[:, 3:] ** 2).sum(axis=1)
    for start in range(0, len(prints), _CHUNK):
        rows = slice(start, start + _CHUNK)
        distances = lengths[rows, None] + lengths - 2 * prints[rows] @ prints.T
        near = distances <= _MAX_DISTANCE**2 * np.minimum(detail[rows, None], detail) + 0.5
        for index, row in enumerate(near, start):
            yield index, np.union1d(np.flatnonzero(row), index)


def scenes(items: Sequence[Item], prints: dict[int, Floats]) -> Ints:
    """A scene number for each item. `prints` holds the fingerprints of some, by index."""
    scene = np.unique([origin(item) for item in items], return_inverse=True)[1]
    printed = np.array(list(prints))
    for _, others in look_alikes(np.array(list(prints.values()))):
        joined = np.unique(scene[printed[others]])
        if len(joined) > 1:
            scene[np.isin(scene, joined)] = joined[0]
    return scene

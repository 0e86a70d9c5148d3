"""Holding labels to the picture size that they state."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from PIL import Image
from PIL.ExifTags import Base

from dronespot.core.errors import InputError
from dronespot.datasets.dataset import Item, Size
from dronespot.datasets.folder import Folder
from dronespot.datasets.pixels import by_media, media_size
from dronespot.datasets.rows import around

# The EXIF orientations that swap the axes, and whether each then mirrors x and y.
_MIRRORS = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}
_SLACK = 2  # px


def fit_to_pictures(folder: Folder, items: Iterable[Item]) -> Iterator[Item]:
    """Boxes follow a picture that was resized, or is turned by EXIF. Other changes are refused."""
    for group in by_media(items):
        if not any(item.labels and item.stated_size for item in group):
            yield from group
            continue
        try:
            size = media_size(group[0])
        except InputError:  # said by whatever reads its pixels
            yield from group
        else:
            yield from (_fitted(folder, item, size) for item in group)


def _fitted(folder: Folder, item: Item, size: Size) -> Item:
    stated = item.stated_size
    if not stated or stated == size or not item.labels:
        return item
    points = np.reshape([label.box for label in item.labels], (-1, 2, 2))
    shares = points / stated
    mismatch = "is {}x{}, but was labelled at {}x{}".format(*size, *stated)
    # Boxes beyond the stated size show that it is the size that is wrong.
    plausible = (points <= np.add(stated, _SLACK)).all()
    if plausible and _same_shape(stated, size):
        folder.warn(item.media, f"{mismatch}; its boxes are scaled")
    elif plausible and _same_shape(stated, size[::-1]) and (mirrors := _exif_mirrors(item)):
        shares = np.where(mirrors, 1 - shares[..., ::-1], shares[..., ::-1])
        folder.warn(item.media, f"{mismatch}, without its EXIF turn; its boxes are turned")
    else:
        advice = "correct the size in its labels, or label it again if it was cropped or turned"
        folder.refuse(item.media, f"{mismatch}: {advice}")
        return item
    corners = (shares * size).reshape(-1, 4).tolist()
    labels = (replace(old, box=around(box)) for old, box in zip(item.labels, corners, strict=True))
    return replace(item, labels=tuple(labels), stated_size=size)


def _same_shape(one: Size, other: Size) -> bool:
    """To within the rounding of a resize."""
    return abs(one[0] * other[1] - one[1] * other[0]) <= max(*one, *other)


def _exif_mirrors(item: Item) -> tuple[bool, bool] | None:
    if item.in_video:
        return None
    with Image.open(item.media) as image:
        return _MIRRORS.get(image.getexif().get(Base.Orientation, 1))

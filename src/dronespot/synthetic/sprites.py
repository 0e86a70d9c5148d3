"""An object without its background, and how to put it on another."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from dronespot.core.arrays import Boxes, Floats, Pixels

_NOISE = 14.0  # grey levels that even an empty sky counts as clutter


@dataclass(frozen=True)
class Sprite:
    image: Image.Image
    """Mode `RGBa`: colours are premultiplied, so resampling leaves no fringe."""
    box: Boxes
    """(4,): the object within the image. A lamp's box leaves out its pole."""

    @property
    def size(self) -> float:
        return float((self.box[2:] - self.box[:2]).max())

    def mirrored(self) -> "Sprite":
        x1, y1, x2, y2 = self.box
        box = np.array([self.image.width - x2, y1, self.image.width - x1, y2])
        return Sprite(self.image.transpose(Image.Transpose.FLIP_LEFT_RIGHT), box)

    def resized(self, size: float) -> "Sprite":
        """The same object with `size` pixels as the longest side of its box."""
        old = np.array(self.image.size)
        new = np.maximum(1, np.round(old * size / self.size)).astype(int)
        image = self.image.resize((new[0], new[1]), Image.Resampling.BILINEAR, reducing_gap=2)
        return Sprite(image, self.box * np.tile(new / old, 2))


def paste(
    canvas: Pixels,
    sprite: Sprite,
    centre: Floats,
    light: Floats | float = 1.0,
    haze: float = 0.0,
    min_salience: float = 0.0,
) -> Boxes | None:
    """Draw the sprite with its box centred on `centre`, and return that box.

    `light` scales its colours, and `haze` from 0 to 1 fades them to the mean of what lies behind.
    If its contrast would not exceed `min_salience` times that of the clutter behind it, nothing is
    drawn and None is returned.
    """
    left, top = np.round(centre - (sprite.box[:2] + sprite.box[2:]) / 2).astype(int)
    behind = canvas[
        max(top, 0) : max(top + sprite.image.height, 0),
        max(left, 0) : max(left + sprite.image.width, 0),
    ]
    if not behind.size:
        return None
    layer = np.asarray(sprite.image)[max(-top, 0) :, max(-left, 0) :]
    layer = layer[: behind.shape[0], : behind.shape[1]].astype(np.float32)
    alpha = layer[..., 3:] / 255
    sampled = behind[::3, ::3].reshape(-1, 3).astype(np.float32)
    air = sampled.mean(axis=0)
    colour = layer[..., :3] * np.float32(light * (1 - haze)) + alpha * (air * haze)
    change = colour - alpha * behind
    contrast = np.sqrt((change[..., 1] ** 2).sum() / ((alpha**2).sum() + 1))
    if contrast <= min_salience * (_NOISE + sampled[:, 1].std()):
        return None
    behind[:] = (behind + change).clip(0, 255) + 0.5
    return np.asarray(sprite.box + np.array([left, top, left, top]))

"""Lifting a real object off a plain sky or a white ground."""

import numpy as np
from PIL import Image
from scipy import ndimage

from dronespot.core.arrays import Boxes, Floats, Pixels
from dronespot.synthetic.sprites import Sprite

_RIM = 3  # pixels around the box, from which the background is learned
_MAX_ROUGHNESS = 3.5  # grey levels; a rim that varies more is not plain
_MIN_CONTRAST = 14.0


def cut_out(pixels: Pixels, box: Boxes) -> tuple[Sprite, Boxes] | None:
    """The object in `box`, and its tight box in the picture; None if its ground is not plain."""
    margin = _RIM + 0.06 * (box[2:] - box[:2]).max()
    left, top = np.maximum(box[:2] - margin, 0).astype(int)
    right, bottom = np.ceil(box[2:] + margin).astype(int)
    patch = pixels[top:bottom, left:right].astype(np.float32)
    if min(patch.shape[:2]) <= 2 * _RIM + 1:
        return None

    ground, roughness = _fit_ground(patch)
    contrast = np.abs(patch - ground).max(axis=-1)
    peak = float(contrast.max())
    if roughness > _MAX_ROUGHNESS or peak < max(_MIN_CONTRAST, 8 * roughness):
        return None

    noise = 3 + 2 * roughness
    rows, columns = np.nonzero(contrast > max(noise + 2, min(0.25 * peak, 30)))
    tight = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], float)
    # In a small object most pixels are part sky, so only the strongest count as opaque.
    large = (tight[2:] - tight[:2]).max() > 100
    opaque = noise + 14 if large else max(0.6 * peak, noise + 4)
    alpha = ((contrast - noise) / (opaque - noise)).clip(0, 1)
    if large:  # white paint on a white ground leaves thin gaps
        alpha = ndimage.grey_closing(alpha, size=5)
    alpha = alpha[..., None]
    colour = (patch - (1 - alpha) * ground).clip(0, 255 * alpha)
    if (tight[2:] - tight[:2]).max() < 40:  # codecs smear the sky's hue over anything this small
        colour = 0.3 * colour + 0.7 * colour.mean(axis=-1, keepdims=True)
    layer = np.concatenate([colour, 255 * alpha], axis=-1).round().astype(np.uint8)
    image = Image.frombytes("RGBa", layer.shape[1::-1], layer.tobytes())
    return Sprite(image, tight), tight + np.array([left, top, left, top])


def _fit_ground(patch: Floats) -> tuple[Floats, float]:
    """A colour gradient through the patch's rim, and the rim's typical distance from it."""
    y, x = np.indices(patch.shape[:2], np.float32)
    basis = np.stack([np.ones_like(x), x, y], axis=-1)
    rim = np.ones(patch.shape[:2], bool)
    rim[_RIM:-_RIM, _RIM:-_RIM] = False
    ground = basis @ np.linalg.lstsq(basis[rim], patch[rim], rcond=None)[0]
    return ground, float(np.sqrt(np.mean((patch[rim] - ground[rim]) ** 2)))

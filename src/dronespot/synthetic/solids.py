"""A very small 3D renderer: tapered rods, flat-shaded and painted from back to front."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw
from scipy.spatial.transform import Rotation

from dronespot.core.arrays import Floats
from dronespot.synthetic.sprites import Sprite

_OVERSAMPLING = 3


@dataclass(frozen=True)
class Solid:
    faces: list[Floats]
    """Each (corners, 3), with z up."""
    colour: Floats
    opacity: float = 1.0
    boxed: bool = True
    """Whether the sprite's box takes this part in."""


def rod(
    start: ArrayLike, end: ArrayLike, radii: Sequence[float], sides: int = 6, flat: float = 1.0
) -> list[Floats]:
    """Faces of a body turned about an axis, with `radii` evenly spaced from start to end.

    `flat` squashes its cross-section: the height of a level rod, the depth of an upright one.
    """
    start, end = np.asarray(start, float), np.asarray(end, float)
    axis = (end - start) / np.linalg.norm(end - start)
    across = np.cross(axis, (0, 0, 1) if abs(axis[2]) < 0.9 else (0, 1, 0))
    across /= np.linalg.norm(across)
    angles = (np.arange(sides)[:, None] + 0.5) * 2 * np.pi / sides
    ring = np.cos(angles) * across + np.sin(angles) * np.cross(axis, across) * flat
    rings = np.linspace(start, end, len(radii))[:, None] + np.reshape(radii, (-1, 1, 1)) * ring
    turned = np.roll(rings, 1, axis=1)
    walls = np.stack([rings[:-1], turned[:-1], turned[1:], rings[1:]], axis=2)
    return [rings[0], rings[-1], *walls.reshape(-1, 4, 3)]


def render(
    solids: Sequence[Solid], yaw: float, elevation: float, roll: float, size: int, ambient: float
) -> Sprite:
    """The solids, lit from above, with `size` pixels as the longest side of their box.

    Angles are in degrees; a positive elevation looks up at them from below.
    """
    camera = Rotation.from_euler("zxy", [yaw, -elevation, roll], degrees=True).as_matrix()
    sun = camera @ (0.4, -0.3, 0.87)
    faces = [(face @ camera.T, solid) for solid in solids for face in solid.faces]

    def extent(parts: list[Floats]) -> Floats:
        points = np.concatenate(parts)[:, ::2] * (1, -1)  # y is depth; z is up, rows run down
        return np.array([points.min(axis=0), points.max(axis=0)])

    box = extent([face for face, solid in faces if solid.boxed])
    whole = extent([face for face, _ in faces])
    scale = size / np.ptp(box, axis=0).max()
    origin = whole[0] - 2 / scale
    width, height = (np.ceil(np.ptp(whole, axis=0) * scale).astype(int) + 4) * _OVERSAMPLING

    colour, mask = Image.new("RGB", (width, height)), Image.new("RGB", (width, height))
    pens = ImageDraw.Draw(colour, "RGBA"), ImageDraw.Draw(mask, "RGBA")
    for face, solid in sorted(faces, key=lambda pair: -pair[0][:, 1].mean()):
        shade = ambient + (1 - ambient) * max(0.0, float(_normal(face) @ sun))
        corners = ((face[:, ::2] * (1, -1) - origin) * scale * _OVERSAMPLING).ravel().tolist()
        for pen, fill in zip(pens, (solid.colour * shade, np.full(3, 255)), strict=True):
            pen.polygon(corners, (*map(int, fill), round(255 * solid.opacity)))
    image = Image.merge("RGBa", (*colour.split(), mask.getchannel(0)))
    return Sprite(image.reduce(_OVERSAMPLING), ((box - origin) * scale).ravel())


def _normal(face: Floats) -> Floats:
    """The unit normal on the camera's side."""
    (a, b, c), (d, e, f) = face[2] - face[0], face[-1] - face[1]
    normal = np.array([b * f - c * e, c * d - a * f, a * e - b * d])
    return np.asarray(normal / np.copysign(np.linalg.norm(normal) + 1e-12, -normal[1]))

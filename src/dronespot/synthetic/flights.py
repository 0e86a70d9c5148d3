"""Objects flown through real video, which gives them a real camera's motion and surroundings."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import cv2
import numpy as np
from PIL import Image

from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Pixels
from dronespot.core.homography import Homography
from dronespot.media.frame import Frame
from dronespot.synthetic.sprites import Sprite, paste
from dronespot.tracking.camera_motion import CameraMotion

_HAZE = 0.1
_TRIES = 20


class Flyer:
    """Holds a course through the scene, changes it at random, and turns back at its area's edge."""

    def __init__(
        self,
        rng: np.random.Generator,
        sprite: Sprite,
        area: Boxes,
        speed: float,
        agility: float,
        light: float,
    ) -> None:
        """`speed` is in px/s, and `agility` in speeds a second."""
        self._rng, self._sprite, self._area, self._light = rng, sprite, area, light
        self._place = complex(*rng.uniform(area[:2], area[2:]))
        heading = rng.normal(0, 0.6) + np.pi * rng.integers(2)
        self._velocity, self._drift = complex(speed * np.exp(1j * heading)), speed * agility

    def advance(self, seconds: float, camera: Homography) -> None:
        self._velocity += self._drift * seconds**0.5 * complex(*self._rng.normal(0, (1, 0.5)))
        free = camera.point(self._place) + self._velocity * seconds
        x, y = np.clip((free.real, free.imag), self._area[:2], self._area[2:])
        across, down = (1 if inside else -1 for inside in (x == free.real, y == free.imag))
        self._velocity = complex(across * self._velocity.real, down * self._velocity.imag)
        self._place = complex(x, y)

    def shows(self, pixels: Pixels) -> bool:
        """Whether it would stand out from this frame enough for a person to see it."""
        salience, place = (
            0.7 + 9 / self._sprite.size,
            np.array([self._place.real, self._place.imag]),
        )
        return paste(pixels.copy(), self._sprite, place, self._light, _HAZE, salience) is not None

    def draw(self, pixels: Pixels) -> Boxes:
        """To a fraction of a pixel, and as soft as a lens makes it."""
        sprite, place = self._sprite, np.array([self._place.real, self._place.imag])
        shift = 2 + (place - boxes.centres(sprite.box) + 0.5) % 1 - 0.5
        size = sprite.image.width + 4, sprite.image.height + 4
        layer = cv2.warpAffine(np.asarray(sprite.image), np.column_stack([np.eye(2), shift]), size)
        image = Image.frombytes("RGBa", size, cv2.GaussianBlur(layer, (3, 3), 0.5).tobytes())
        paste(pixels, Sprite(image, sprite.box + np.tile(shift, 2)), place, self._light, _HAZE)
        return boxes.from_centres(place, boxes.sizes(sprite.box))


def visible(make: Callable[[], Flyer], pixels: Pixels) -> Flyer:
    """The first of a few random flyers that shows in this frame, or else any."""
    flyers = (make() for _ in range(_TRIES))
    return next((flyer for flyer in flyers if flyer.shows(pixels)), None) or make()


def fly_through(frames: Iterable[Frame], flyers: Sequence[Flyer]) -> Iterator[tuple[Frame, Boxes]]:
    """Each frame with the flyers drawn in, and their boxes."""
    camera, time = CameraMotion(), None
    for frame in frames:
        motion, pixels = camera.update(frame.planes.luma), frame.pixels.copy()
        for flyer in flyers:
            flyer.advance(0 if time is None else frame.time - time, motion)
        time = frame.time
        yield Frame(pixels, time), np.array([flyer.draw(pixels) for flyer in flyers])

"""Composed video with known truth: drawn drones and birds over a picture, through a camera."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image

from dronespot.core.arrays import Boxes, Floats, Pixels
from dronespot.core.homography import STILL, Homography
from dronespot.media.video_writer import LIKE_A_CAMERA, VideoWriter
from dronespot.synthetic.solids import Solid, render, rod
from dronespot.synthetic.sprites import Sprite, paste

RATE = 30

_NOISE = 2.0  # grey levels
_GRAIN_SHIFTS = 64


@dataclass(frozen=True)
class Flight:
    """Places are x + iy, in the frame of a camera at rest."""

    poses: Sequence[Sprite]
    """Shown in turn, one a frame."""
    start: complex
    velocity: complex = 0
    """In pixels a second."""
    light: float = 0.4
    is_drone: bool = True
    enters: float = 0.0
    """The time at which it appears."""


def bird(rng: np.random.Generator, start: complex, velocity: complex) -> Flight:
    """A dark bird that flaps four times a second."""
    size, yaw, grey = rng.uniform(12, 30), rng.uniform(-40, 40), np.full(3, 50.0)
    poses = []
    for lift in 0.7 * np.sin(np.linspace(0, 2 * np.pi, 8, endpoint=False)):
        wings = [rod((0, 0, 0), (side, 0, lift), [0.2, 0.22, 0.04], 4, 0.3) for side in (-1, 1)]
        body = rod((0, -0.5, 0), (0, 0.5, 0), [0.04, 0.14, 0.12, 0.05])
        solids = [Solid(faces, grey) for faces in (*wings, body)]
        poses.append(render(solids, yaw, 25, 0, round(size), ambient=0.6))
    return Flight(poses, start, velocity, light=1.0, is_drone=False)


def unsteady(rng: np.random.Generator, size: tuple[int, int]) -> Callable[[float], Homography]:
    """A camera that pans by 5% of its width, rolls by 3 degrees, and shakes by a few pixels."""
    centre, phases = complex(*size) / 2, rng.uniform(0, 2 * np.pi, 4)

    def camera(time: float) -> Homography:
        pan, roll, *shake = np.sin(np.array([1.3, 0.9, 37, 51]) * time + phases)
        turn = complex(np.exp(0.05j * roll))
        shift = centre * (1 - turn) + 0.05 * size[0] * pan + 2 * complex(*shake)
        return Homography.similarity(turn, shift)

    return camera


def film(
    scene: Pixels,
    size: tuple[int, int],
    flights: Sequence[Flight],
    frames: int,
    camera: Callable[[float], Homography] | None = None,
) -> Iterator[tuple[Pixels, Boxes]]:
    """Each frame with its drones' boxes. The scene is scaled to leave the camera room to move."""
    rng, (width, height) = np.random.default_rng(0), size
    margin = round(0.08 * width) if camera else 0
    picture = Image.fromarray(scene)
    scale = max((width + 2 * margin) / picture.width, (height + 2 * margin) / picture.height)
    picture = picture.resize((round(picture.width * scale), round(picture.height * scale)))
    corner = (complex(*picture.size) - complex(*size)) / 2
    grain = rng.normal(0, _NOISE, (height + _GRAIN_SHIFTS, width, 1)).round().astype(np.int16)
    seen = None
    for index in range(frames):
        time = index / RATE
        motion = camera(time) if camera else STILL
        if motion is not seen:
            seen, view = motion, _view(picture, size, corner, motion)
        frame, drones = view.copy(), []
        for flight in (flight for flight in flights if time >= flight.enters):
            at = motion.point(flight.start + flight.velocity * time)
            box = paste(frame, flight.poses[index % len(flight.poses)], _pair(at), flight.light)
            drones += [box] if flight.is_drone and box is not None else []
        noisy = frame + grain[rng.integers(_GRAIN_SHIFTS) :][:height]
        yield noisy.clip(0, 255).astype(np.uint8), np.reshape(drones, (-1, 4))


def record(path: Path, footage: Iterable[tuple[Pixels, Boxes]]) -> list[Boxes]:
    """Write the frames as a camera would encode them, and return each one's boxes."""
    truth = []
    with closing(VideoWriter(path, Fraction(RATE), LIKE_A_CAMERA)) as writer:
        for index, (pixels, drones) in enumerate(footage):
            writer.write(pixels, index / RATE)
            truth.append(drones)
    return truth


def _view(
    picture: Image.Image, size: tuple[int, int], corner: complex, motion: Homography
) -> Pixels:
    back = motion.inverse()
    turn, shift = back.turn(0), corner + back.point(0)
    matrix = turn.real, -turn.imag, shift.real, turn.imag, turn.real, shift.imag
    warped = picture.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
    return np.asarray(warped)


def _pair(place: complex) -> Floats:
    return np.array([place.real, place.imag])

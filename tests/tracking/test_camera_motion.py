import cmath

import numpy as np
import pytest
from PIL import Image

from dronespot.media.resample import Pyramid
from dronespot.synthetic.sample import draw_landscape
from dronespot.tracking.camera_motion import STILL, Landmarks, Motion, camera_motion
from tests.helpers import sky


@pytest.fixture(scope="module")
def landscape():
    return Image.fromarray(draw_landscape(np.random.default_rng(0), 1500, 900))


def between(before, after):
    return camera_motion(*(Landmarks.of(Pyramid(np.asarray(f))) for f in (before, after)))


def filmed(landscape, motion, size):
    """What a camera sees of the landscape's foot after moving so."""
    turn = 1 / motion.turn
    origin = complex(100, 820 - size[1]) - motion.shift * turn
    matrix = (turn.real, -turn.imag, origin.real, turn.imag, turn.real, origin.imag)
    return landscape.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)


@pytest.mark.parametrize("size", [(1280, 720), (640, 512), (320, 240)])
@pytest.mark.parametrize(
    "motion",
    [STILL, Motion(1, 7 - 3j), Motion(1, -15 + 6j), Motion(cmath.rect(1.005, 0.01), 2 - 6j)],
)
def test_pan_roll_and_zoom_are_recovered(landscape, size, motion):
    found = between(filmed(landscape, STILL, size), filmed(landscape, motion, size))
    place = complex(size[0] / 2, size[1] * 0.7)
    assert abs(found.point(place) - motion.point(place)) < 2


@pytest.mark.parametrize("place", range(150, 400, 25))
def test_a_lone_drone_in_an_empty_sky_is_not_camera_motion(place):
    frames = [sky(640, 512, [(x, 256, 40)])[0] for x in (place, place + 8)]
    assert between(*frames) == STILL


def test_frames_of_different_sizes_give_no_motion(landscape):
    assert between(landscape, landscape.resize((640, 480))) == STILL

import numpy as np
import pytest
from PIL import Image

from dronespot.media.resample import OUTSIDE, Pyramid


def test_a_level_is_the_area_mean():
    pixels = np.random.default_rng(0).integers(0, 256, (43, 66, 3), np.uint8)
    expected = np.asarray(Image.fromarray(pixels[:40, :64]).reduce(4))
    assert np.abs(Pyramid(pixels).level(1).astype(int) - expected).max() <= 1


@pytest.mark.parametrize("offset", range(0, 16, 3))
def test_a_small_dot_survives_shrinking_wherever_it_lies(offset):
    pixels = np.zeros((800, 800, 3), np.uint8)
    pixels[400 + offset : 404 + offset, 400 + offset : 404 + offset] = 255
    square = Pyramid(pixels).square(np.array([0, 0, 800, 800.0]), 100)
    assert square[40:60, 40:60, 0].sum() == pytest.approx(255 * 16 / 64, rel=0.1)


def test_a_square_beyond_the_edge_is_filled_with_grey():
    square = Pyramid(np.zeros((20, 20, 3), np.uint8)).square(np.array([-10, 0, 10, 20.0]), 20)
    assert (square[:, :10] == OUTSIDE).all()
    assert (square[:, 10:] == 0).all()

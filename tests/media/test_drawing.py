import numpy as np
import pytest

from dronespot import Detections
from dronespot.media.drawing import annotate

MARK = (1, 2, 250)


@pytest.mark.parametrize("corners", [[(0, 0)], [(630, 470)], [(300, 200), (310, 180), (590, 420)]])
def test_small_drones_stay_uncovered_and_are_magnified(corners):
    pixels = np.full((480, 640, 3), 120, np.uint8)
    for x, y in corners:
        pixels[y : y + 10, x : x + 10] = MARK
    found = Detections.of([[x, y, x + 10, y + 10] for x, y in corners], [0.9] * len(corners))
    before = pixels.copy()

    drawn = annotate(pixels, found)

    for x, y in corners:
        assert (drawn[y : y + 10, x : x + 10] == MARK).all()
    assert (drawn == MARK).all(axis=-1).sum() > 9 * 100 * len(corners)
    assert (drawn.sum(axis=-1) < 120).any(), "no black text"
    assert np.array_equal(pixels, before)


@pytest.mark.parametrize("size", [(1, 1), (17, 31), (9, 900)])
def test_a_tiny_picture_can_be_annotated(size):
    pixels = np.zeros((*size, 3), np.uint8)
    assert annotate(pixels, Detections.of([[0, 0, 1, 1]], [0.9])).shape == pixels.shape

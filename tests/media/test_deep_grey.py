import numpy as np
import pytest

from dronespot.media.deep_grey import to_eight_bits


def thermal(side):
    """A noisy sky at 7000 counts, and a square drone 150 warmer."""
    heat = np.random.default_rng(0).normal(7000, 3, (240, 320)).round().astype(np.float32)
    heat[100 : 100 + side, 100 : 100 + side] = 7150
    return heat


@pytest.mark.parametrize("side", [2, 3, 20])
def test_a_small_warm_drone_sets_the_range(side):
    heat = thermal(side)
    expected = (heat - heat.min()) / (7150 - heat.min()) * 255
    assert np.abs(to_eight_bits(heat) - expected).max() < 0.51


@pytest.mark.parametrize(
    ("where", "value"),
    [
        *((np.s_[5, 5], value) for value in (0, 3000, 9000, 16383, 65535, np.inf, -3e38)),
        (np.s_[0, 0], 9000),
        (np.s_[5, 5:7], 9000),
        (np.s_[5::40, 5::40], 9000),
        (np.s_[:, 7], 3000),
        (np.s_[5:8, 5:8], 65535),
        (np.s_[:10], 0),
        (np.s_[:10], np.nan),
    ],
    ids=str,
)
def test_faults_of_the_sensor_change_no_other_pixel(where, value):
    heat, sound = thermal(3), np.ones((240, 320), bool)
    heat[where], sound[where] = value, False
    assert np.array_equal(to_eight_bits(heat)[sound], to_eight_bits(thermal(3))[sound])


def test_a_warm_speck_of_one_pixel_stays_the_brightest():
    grey = to_eight_bits(thermal(1))
    assert grey[100, 100] == 255
    assert np.median(grey) < 140


@pytest.mark.parametrize("value", [0, 7000, np.nan])
def test_a_blank_picture_is_black(value):
    assert not to_eight_bits(np.full((4, 4), value, np.float32)).any()

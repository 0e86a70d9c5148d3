import numpy as np
import pytest

from dronespot.synthetic.cutouts import cut_out
from dronespot.synthetic.drones import draw_drone
from dronespot.synthetic.fixtures import draw_fixture
from dronespot.synthetic.sprites import paste
from tests.helpers import drone, sky


@pytest.mark.parametrize("seed", range(8))
def test_a_pasted_drones_box_fits_what_was_drawn(seed):
    canvas = np.full((200, 200, 3), 255, np.uint8)
    sprite = draw_drone(np.random.default_rng(seed)).mirrored().resized(80)
    box = paste(canvas, sprite, np.array([100, 90]), light=0)

    def extent(darker_than):
        y, x = np.nonzero(canvas[..., 0] < darker_than)
        return np.array([x.min(), y.min(), x.max() + 1, y.max() + 1]) * (-1, -1, 1, 1)

    outward = box * (-1, -1, 1, 1)
    assert (extent(100) <= outward + 1.5).all()
    assert (extent(255) >= outward - 1.5).all()


def test_a_fixtures_pole_or_wire_runs_on_beyond_its_box():
    for seed in range(6):
        sprite = draw_fixture(np.random.default_rng(seed))
        assert max(sprite.image.size) > 1.5 * sprite.size


def test_nothing_is_pasted_where_it_could_not_be_seen():
    canvas = np.full((100, 100, 3), 3, np.uint8)
    assert paste(canvas, drone(40), np.array([50, 50]), light=0, min_salience=1) is None
    assert (canvas == 3).all()


def test_a_loose_box_on_plain_sky_is_tightened():
    pixels, [box] = sky()
    _, tight = cut_out(pixels, box + np.array([-15, -12, 9, 20]))
    assert tight == pytest.approx(box, abs=3)


def test_nothing_is_cut_out_of_clutter():
    clutter = np.random.default_rng(0).integers(0, 256, (99, 99, 3), np.uint8)
    assert cut_out(clutter, np.array([30, 30, 60, 60.0])) is None

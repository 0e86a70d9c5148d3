import cmath

import numpy as np
import pytest
from PIL import Image

from dronespot.media.resample import Pyramid
from dronespot.synthetic.footage import RATE, Flight, film
from dronespot.tracking.backdrop import FIXED, MOVED, UNSURE, Backdrop
from dronespot.tracking.camera_motion import STILL, Motion
from tests.helpers import drone, sky

SIZE = 320, 240
BOX = np.array([[188.0, 72, 212, 88]])


def rubble():
    coarse = np.random.default_rng(0).integers(90, 200, (60, 80, 3), np.uint8)
    return np.asarray(Image.fromarray(coarse).resize(SIZE, Image.Resampling.BICUBIC))


def swinging(time):
    return Motion(cmath.rect(1 + 0.01 * time, 0.04 * time), 11.3 * time - 6.1j * time)


def changes(frames, corners=BOX, times=None):
    backdrop = Backdrop()
    for frame, time in zip(frames, times or range(len(frames)), strict=True):
        backdrop.show(Pyramid(frame), time)
    return backdrop.changes(corners).tolist()


@pytest.mark.parametrize("drift", [0, 0.1 - 0.05j])
@pytest.mark.parametrize("size", [10, 24, 48])
def test_a_flying_drone_stands_out_from_a_parked_one_whatever_the_camera_does(size, drift):
    flights = [Flight([drone(size)], 90 + 80j, 30), Flight([drone(size)], 200 + 160j)]
    backdrop = Backdrop()
    for index, (pixels, drones) in enumerate(film(rubble(), SIZE, flights, RATE, swinging)):
        step = swinging((index - 1) / RATE).inverse().then(swinging(index / RATE))
        backdrop.follow_camera(step.then(Motion(1, drift)))
        backdrop.show(Pyramid(pixels), index / RATE)
        flying, parked = backdrop.changes(drones)
    assert flying > MOVED
    assert parked < FIXED


def test_a_change_of_exposure_is_no_motion():
    assert changes([rubble(), rubble() + 40])[0] < FIXED


def test_the_past_is_kept_when_the_caller_reuses_its_frame():
    backdrop, frame = Backdrop(), sky(drones=[])[0]
    backdrop.show(Pyramid(frame), 0)
    frame[:] = sky(drones=[(200, 80, 24)])[0]
    backdrop.show(Pyramid(frame), 1)
    assert backdrop.changes(BOX)[0] > MOVED


def test_a_drone_that_came_to_rest_is_fixed_a_second_later():
    frames = [sky(drones=[])[0]] + [sky(drones=[(200, 80, 24)])[0]] * RATE
    assert changes(frames, times=[n / RATE for n in range(len(frames))])[0] < FIXED


def test_nothing_is_said_without_a_past_or_without_contrast():
    unsure, empty = [pytest.approx(UNSURE)], sky(drones=[])[0]
    assert changes([rubble()]) == unsure
    assert changes([rubble(), rubble()], times=[5, 1]) == unsure
    assert changes([rubble()[:200], rubble()]) == unsure
    assert changes([rubble(), rubble()], np.array([[0.0, 0, 20, 20]])) == unsure
    assert changes([empty, empty]) == unsure
    assert changes([empty, empty], np.empty((0, 4))) == []


def test_a_motion_and_its_inverse_cancel():
    motion = Motion(2j, 3)
    assert motion.then(Motion(1, 1j)).point(1) == 3 + 3j
    assert motion.then(motion.inverse()) == STILL

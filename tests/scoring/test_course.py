import cmath

import numpy as np
import pytest

from dronespot.core.homography import Homography
from dronespot.scoring.course import Course


def strayed(path, steps):
    course, times = Course(path(0)), np.cumsum(steps)
    return [course.add(path(time), step) for time, step in zip(times, steps, strict=True)]


def test_straight_flight_is_on_course_at_any_frame_rate():
    steps = np.random.default_rng(0).choice([0, 0.01, 0.033, 0.4], 200)
    known = [off for off in strayed(lambda t: 100 + (80 - 30j) * t, steps) if off is not None]
    assert len(known) > 150
    assert max(known) < 1e-6


def test_nothing_is_said_of_the_first_moments():
    assert strayed(lambda t: 50 * t, [0.1] * 6) == [None] * 6


@pytest.mark.parametrize("rate", [30, 120])
def test_a_steady_pull_shows_as_its_acceleration(rate):
    # Each mean lags a t^2 / 2 by a (t - 1), so the line through the two misses by a.
    assert strayed(lambda t: 10j * t**2 / 2, [1 / rate] * 20 * rate)[-1] == pytest.approx(10, 0.05)


def test_the_cameras_own_swing_is_no_swerve():
    course, turn = Course(0), 1
    for index in range(1, 90):
        step = cmath.exp(0.02j * (-1) ** (index // 20))
        turn *= step
        course.follow_camera(Homography.similarity(step))
        off = course.add(turn * 3 * index, 1 / 30)
    assert off == pytest.approx(0, abs=1e-6)

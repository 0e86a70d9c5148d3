import numpy as np
import pytest

from dronespot import Detections
from dronespot.core.boxes import from_centres
from dronespot.core.homography import STILL, Homography
from dronespot.tracking.collision import CollisionEstimator
from tests.helpers import sky

SIZE, FOCAL = (1000, 600), 500  # so 90 degrees across


def seen(*centres, width=9, score=0.9):
    corners = from_centres(np.array(centres, float), np.array([width, width / 2]))
    found, serials = Detections.of(corners, [score] * len(centres)), np.arange(len(centres))
    return found, serials, np.full(len(centres), 0.6)


def last_warning(speed, miss=0.0, pan=0.0, zoom=1.0, score=0.9):
    """After 2 s in which a drone of 0.5 m, 20 m ahead at first, flies straight."""
    estimator = CollisionEstimator(90, 0.6)
    for frame in range(61):
        distance, scale = 20 - speed * frame / 30, zoom**frame
        x = FOCAL * (miss + 0.2 * distance) / distance * scale + pan * frame
        camera = Homography.similarity(zoom, pan + (1 - zoom) * (500 + 300j))
        found = seen((500 + x, 300), width=FOCAL * 0.5 / distance * scale, score=score)
        result = estimator.update(*found, frame / 30, SIZE, camera)
    return result


def test_bearings_follow_a_pinhole_camera():
    result = CollisionEstimator(90, 0.6).update(*seen((1000, 300), (500, 50)), 0, SIZE, STILL)
    assert result.azimuth == pytest.approx([45, 0])
    assert result.elevation == pytest.approx([0, np.degrees(np.arctan(0.5))])


@pytest.mark.parametrize("pan", [0, 5])
def test_a_collision_course_gives_the_time_to_contact_even_in_a_turn(pan):
    assert last_warning(speed=4, pan=pan).seconds_to_contact == pytest.approx([3])


def test_what_is_no_drone_is_reported_only_on_a_collision_course():
    assert last_warning(speed=4, score=0.05).labels.tolist() == ["unknown"]
    assert not last_warning(speed=4, miss=8, score=0.05)


def test_a_box_that_only_jitters_raises_no_warning():
    estimator, widths = CollisionEstimator(90, 0.6), np.random.default_rng(0).uniform(8, 16, 600)
    for frame, width in enumerate(widths):
        found = estimator.update(*seen((500, 300), width=width), frame / 10, SIZE, STILL)
        assert np.isnan(found.seconds_to_contact[0])


@pytest.mark.parametrize(
    "flight",
    [{"speed": 4, "miss": 8}, {"speed": -4}, {"speed": 0}, {"speed": 0, "zoom": 1.01}],
    ids=["passing", "leaving", "hovering", "zoomed in on"],
)
def test_other_flights_raise_no_warning(flight):
    assert np.isnan(last_warning(**flight).seconds_to_contact[0])


def test_pushed_frames_give_a_warning(detector):
    tracker = detector.tracker(field_of_view=60)
    for frame in range(41):
        found = tracker.update(
            sky(drones=[(160, 120, round(120 / (4 - frame / 20)))])[0], frame / 20
        )
    assert found.seconds_to_contact == pytest.approx([2], abs=0.6)
    assert found.azimuth == pytest.approx([0], abs=1)

from dataclasses import replace

import numpy as np
import pytest

from dronespot import Detections
from dronespot.core.boxes import from_centres
from dronespot.tracking.camera_motion import STILL, Motion
from dronespot.tracking.lookout import Lookout
from tests.helpers import sky

SIZE, FOCAL = (1000, 600), 500  # so 90 degrees across


def seen(centre, width):
    box = from_centres(np.array([centre], float), np.array([[width, width / 2]]))
    return replace(Detections.of(box, [0.9]), tracks=np.array([1]))


def last_warning(speed, miss=0.0, pan=0.0, zoom=1.0):
    """After 2 s in which a drone of 0.5 m, 20 m ahead at first, flies straight."""
    lookout = Lookout(90)
    for frame in range(61):
        distance, scale = 20 - speed * frame / 30, zoom**frame
        x = FOCAL * (miss + 0.2 * distance) / distance * scale + pan * frame
        camera = Motion(zoom, pan + (1 - zoom) * (500 + 300j))
        found = seen((500 + x, 300), FOCAL * 0.5 / distance * scale)
        result = lookout.update(found, frame / 30, SIZE, camera)
    return result.seconds_to_contact[0]


def test_bearings_follow_a_pinhole_camera():
    result = Lookout(90).update(seen((1000, 300), 9) + seen((500, 50), 9), 0, SIZE, STILL)
    assert result.azimuth == pytest.approx([45, 0])
    assert result.elevation == pytest.approx([0, np.degrees(np.arctan(0.5))])


@pytest.mark.parametrize("pan", [0, 5])
def test_a_collision_course_gives_the_time_to_contact_even_in_a_turn(pan):
    assert last_warning(speed=4, pan=pan) == pytest.approx(3)


@pytest.mark.parametrize(
    "flight",
    [{"speed": 4, "miss": 8}, {"speed": -4}, {"speed": 0}, {"speed": 0, "zoom": 1.01}],
    ids=["passing", "leaving", "hovering", "zoomed in on"],
)
def test_other_flights_raise_no_warning(flight):
    assert np.isnan(last_warning(**flight))


def test_pushed_frames_give_a_warning(detector):
    tracker = detector.tracker(field_of_view=60)
    for frame in range(41):
        found = tracker.update(
            sky(drones=[(160, 120, round(120 / (4 - frame / 20)))])[0], frame / 20
        )
    assert found.seconds_to_contact == pytest.approx([2], abs=0.6)
    assert found.azimuth == pytest.approx([0], abs=1)

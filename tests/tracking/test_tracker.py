import numpy as np
import pytest

from dronespot import NO_TRACK, Detections, InputError
from dronespot.tracking.camera_motion import Motion
from dronespot.tracking.tracker import Tracker


def at(*points, size=8, score=0.9):
    return Detections.of([[x, y, x + size, y + size] for x, y in points], [score] * len(points))


def ids(frames, rate=30, tracker=None, start=0):
    tracker = Tracker() if tracker is None else tracker
    return [tracker.update(f, i / rate).tracks.tolist() for i, f in enumerate(frames, start)]


@pytest.mark.parametrize("rate", [2, 10, 30, 120, 240])
def test_a_box_that_never_overlaps_itself_keeps_one_id(rate):
    assert ids([at((20 * i, 50)) for i in range(40)], rate)[2:] == [[1]] * 38


def test_an_unconfirmed_detection_is_reported_without_an_id():
    found = Tracker().update(at((5, 5)), 0)
    assert (found.tracks.tolist(), found.scores.tolist()) == ([NO_TRACK], [pytest.approx(0.9)])


def test_weak_detections_never_earn_an_id():
    assert ids([at((5, 5), score=0.3)] * 50) == [[NO_TRACK]] * 50


@pytest.mark.parametrize("rate", [30, 240])
@pytest.mark.parametrize(("gap", "last"), [(15, 1), (300, 2)])
def test_a_short_gap_keeps_the_id_and_a_long_one_does_not(rate, gap, last):
    assert ids([at((50, 50))] * 5 + [at()] * gap + [at((50, 50))] * 5, rate)[-1] == [last]


def test_a_hovering_drone_keeps_its_id():
    jitter = np.random.default_rng(0).normal(0, 1.5, (600, 2))
    assert ids([at(50 + offset) for offset in jitter])[2:] == [[1]] * 598


@pytest.mark.parametrize("hidden", [0, 2])
def test_two_crossing_drones_keep_their_ids(hidden):
    frames = [at((4 * i, 50), (200 - 4 * i, 52), size=12) for i in range(50)]
    for index in range(25 - hidden, 25 + hidden):
        frames[index] = frames[index][:1]
    assert ids(frames)[-1] == [1, 2]


def test_a_jolt_of_the_camera_is_taken_out():
    # Neighbours lie one jolt apart, so each lands where the other was.
    tracker, offset = Tracker(), 0
    for index in range(30):
        jolt = 60 if index % 10 == 9 else 0
        offset += jolt
        found = tracker.update(at((offset, 50), (offset + 60, 50)), index / 30, Motion(1, jolt))
    assert found.tracks.tolist() == [1, 2]


def test_prediction_uses_real_times():
    tracker = Tracker()
    for time in (0, 0.016, 0.033, 0.05):
        tracker.update(at((600 * time, 50)), time)
    # The second box is where a steady frame rate would put the drone.
    assert tracker.update(at((600 * 0.25, 50), (40, 50)), 0.25).tracks.tolist() == [1, NO_TRACK]


def test_a_swarm_keeps_its_ids():
    rng = np.random.default_rng(0)
    start, speed = rng.uniform(0, 1500, (50, 2)), rng.uniform(-3, 3, (50, 2))
    frames = [at(*(start + speed * i + rng.normal(0, 0.5, (50, 2))), size=16) for i in range(90)]
    assert ids(frames)[-1] == list(range(1, 51))


def test_one_poor_look_barely_lowers_a_tracks_score():
    tracker = Tracker()
    ids([at((5, 5))] * 30, tracker=tracker)
    assert tracker.update(at((5, 5), score=0.1), 1.0).scores[0] > 0.6


def test_tracks_are_forgotten():
    """Memory and the time for a frame both follow the number of tracks held."""
    tracker, most = Tracker(), 0
    for index in range(10_000):
        visit, frame = divmod(index, 5)
        place = (400 * (visit % 10), 400 * (visit // 10 % 10))
        found = tracker.update(at(place) if frame < 3 else at(), index / 30)
        assert frame != 2 or found.tracks.tolist() == [visit + 1]
        most = max(most, len(tracker))
    assert most <= 14  # those of the last two seconds


def test_a_clock_set_back_starts_new_tracks():
    tracker = Tracker()
    ids([at((5, 5))] * 5, tracker=tracker, start=100)
    assert ids([at((5, 5))] * 5, tracker=tracker)[-1] == [2]


def test_a_time_that_is_no_number_is_refused():
    with pytest.raises(InputError, match="finite"):
        Tracker().update(at(), float("nan"))

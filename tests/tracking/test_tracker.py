import numpy as np
import pytest

from dronespot import NO_TRACK, Detections, InputError
from dronespot.core.detections import Verified
from dronespot.tracking.camera_motion import STILL, Motion
from dronespot.tracking.evidence import Judging
from dronespot.tracking.tracker import Tracker


class Plain(Tracker):
    """By default as for a model without a verifier, whose scores are simply pooled."""

    def __init__(self, weight=0, look_alikes=(), reported=1):
        super().__init__(0.6, Judging(weight, 2.0, ("drone",), look_alikes, reported))

    def update(self, found, time, camera=STILL):
        self.advance(time, camera)
        return self.match(found)


def at(*points, size=8, score=0.9, verdict=0):
    found = Detections.of([[x, y, x + size, y + size] for x, y in points], [score] * len(points))
    return Verified(*vars(found).values(), found.scores, np.tile(verdict, (len(found), 1)))


def ids(frames, rate=30, tracker=None, start=0):
    tracker = Plain() if tracker is None else tracker
    return [tracker.update(f, i / rate).tracks.tolist() for i, f in enumerate(frames, start)]


@pytest.mark.parametrize("rate", [2, 10, 30, 120, 240])
def test_a_box_that_never_overlaps_itself_keeps_one_id(rate):
    assert ids([at((20 * i, 50)) for i in range(40)], rate)[2:] == [[1]] * 38


def test_an_unconfirmed_detection_is_reported_without_an_id():
    found = Plain().update(at((5, 5)), 0)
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


@pytest.mark.parametrize("step", [1, 2, 4])
@pytest.mark.parametrize("boxed_with", [0, 1])
def test_a_box_around_two_that_cross_does_not_bend_their_tracks(step, boxed_with):
    frames = []
    for offset in range(-80, 81, step):
        pair = at((100 + offset, 50), (100 - offset, 50), size=32)
        if abs(offset) < 20:  # one is boxed with the other, which is then lost for a while
            pair.boxes[boxed_with] = 100 - abs(offset), 50, 132 + abs(offset), 82
        frames.append(pair if abs(offset) > 12 else pair[[boxed_with]])
    assert ids(frames)[-1] == [1, 2]


def test_a_jolt_of_the_camera_is_taken_out():
    # Neighbours lie one jolt apart, so each lands where the other was.
    tracker, offset = Plain(), 0
    for index in range(30):
        jolt = 60 if index % 10 == 9 else 0
        offset += jolt
        found = tracker.update(at((offset, 50), (offset + 60, 50)), index / 30, Motion(1, jolt))
    assert found.tracks.tolist() == [1, 2]


def test_prediction_uses_real_times():
    tracker = Plain()
    for time in (0, 0.016, 0.033, 0.05):
        tracker.update(at((600 * time, 50)), time)
    # The second box is where a steady frame rate would put the drone.
    assert tracker.update(at((600 * 0.25, 50), (40, 50)), 0.25).tracks.tolist() == [1, NO_TRACK]


@pytest.mark.parametrize(
    ("x", "fixed", "track"), [(65, True, NO_TRACK), (65, False, 1), (52, True, 1)]
)
def test_a_track_does_not_hop_to_what_was_there_all_along(x, fixed, track):
    tracker = Plain()
    ids([at((50, 50))] * 5 + [at()] * 10, tracker=tracker)
    assert tracker.match(at((x, 50)), fixed=fixed).tracks.tolist() == [track]


def test_a_swarm_keeps_its_ids():
    rng = np.random.default_rng(0)
    start, speed = rng.uniform(0, 1500, (50, 2)), rng.uniform(-3, 3, (50, 2))
    frames = [at(*(start + speed * i + rng.normal(0, 0.5, (50, 2))), size=16) for i in range(90)]
    assert ids(frames)[-1] == list(range(1, 51))


@pytest.mark.parametrize("seed", range(5))
def test_whatever_is_seen_no_id_is_shared_or_reborn_and_no_box_is_changed(seed):
    rng, tracker, time, last_seen = np.random.default_rng(seed), Plain(weight=0.6), 0.0, {}
    for _ in range(200):
        time += rng.choice([0, 0.03, 0.1, 2.5], p=[0.05, 0.7, 0.23, 0.02])
        points = rng.uniform(0, 120, (rng.integers(6), 2))
        seen = at(*points, size=rng.uniform(4, 30), score=rng.random(), verdict=rng.normal(4, 4))
        found = tracker.update(seen, time, Motion(np.exp(rng.normal(0, 0.01) * (1 + 1j)), 2))
        named = found.tracks[found.tracks != NO_TRACK].tolist()
        assert np.array_equal(found.boxes, seen.boxes)
        assert ((found.scores >= 0) & (found.scores <= 1)).all()
        assert len(named) == len(set(named))
        assert all(time - last_seen.get(track, time) <= 2.001 for track in named)
        last_seen |= dict.fromkeys(named, time)
    assert len(last_seen) > 3


def test_one_poor_look_barely_lowers_a_tracks_score():
    tracker = Plain()
    ids([at((5, 5))] * 30, tracker=tracker)
    assert tracker.update(at((5, 5), score=0.1), 1.0).scores[0] > 0.6


def last_id(frame, seconds=3, pan=0):
    tracker = Plain(weight=0.6)
    for index in range(30 * seconds):
        found = tracker.update(frame(index), index / 30, Motion(1, pan))
    return found.tracks[0]


FAIR = {"score": 0.5, "verdict": 1.5}


def test_what_flies_or_closes_in_needs_less_evidence():
    assert last_id(lambda i: at((2 * i, 50), **FAIR)) == 1
    assert last_id(lambda i: at((50 - i / 6, 50 - i / 6), size=10 + i / 3, **FAIR)) == 1


def test_what_is_fixed_to_the_scene_needs_more_even_in_a_pan_or_a_slow_drift():
    jitter = np.random.default_rng(0).normal(0, 1, (1800, 2))
    assert last_id(lambda i: at(50 + jitter[i], **FAIR)) == NO_TRACK
    assert last_id(lambda i: at((2 * i, 50), **FAIR), pan=2) == NO_TRACK
    assert last_id(lambda i: at(jitter[i] + i / 150, **FAIR), seconds=60) == NO_TRACK


def test_a_box_that_wanders_over_a_whole_scene_gains_nothing_by_it():
    assert last_id(lambda i: at((10 * i, 50), size=40, **FAIR)) == 1
    assert last_id(lambda i: at((10 * i, 50), size=300, **FAIR)) == NO_TRACK


def test_a_clear_drone_that_hovers_from_the_first_frame_is_tracked():
    assert last_id(lambda _: at((50, 50), score=0.5, verdict=4)) == 1


def test_a_bird_is_no_drone_however_far_it_flies():
    assert last_id(lambda i: at((2 * i, 50), score=0.7, verdict=-1), seconds=10) == NO_TRACK


def is_reported(path, size, verdict):
    tracker = Plain(0.6, ("airplane",))
    for time in np.arange(0, 6, 1 / 30):
        found = tracker.update(at(path(time), size=size, score=0.8, verdict=verdict), time)
    return found.scores[0] >= 0.6


def straight(time):
    return 40 * time, 50


def swerving(time):
    return 40 * time, 50 + 20 * np.sin(2 * time)


def test_a_speck_that_might_be_an_airplane_is_judged_by_its_course():
    assert is_reported(swerving, 8, (1, -1))
    assert not is_reported(straight, 8, (2.5, -2.5))


def test_what_can_be_made_out_is_judged_by_its_looks_on_any_course():
    assert is_reported(straight, 8, (5, -5))
    assert is_reported(straight, 30, (2.5, -2.5))
    assert not is_reported(swerving, 30, (1, -1))


def test_flight_rules_out_clutter_but_no_look_alike():
    assert is_reported(straight, 30, (0, -5))
    assert not is_reported(straight, 30, (0, 0))
    assert not is_reported(lambda _: (50, 50), 30, (0, -5))


def test_a_track_is_named_by_all_of_its_looks():
    tracker, looks = Plain(0.6, ("bird",), 2), [(-4, 4)] * 20 + [(3, -3)]
    last = [tracker.update(at((4 * i, 50), verdict=v), i / 30) for i, v in enumerate(looks)][-1]
    assert (last.labels.tolist(), last.tracks.tolist()) == (["bird"], [1])


def test_a_track_that_was_not_looked_for_is_not_missed():
    tracker = Plain()
    for index in range(13):
        tracker.advance(index / 60, STILL)
        found = tracker.match(at() if index % 6 else at((5, 5)), searched=not index % 6)
    assert found.tracks.tolist() == [1]


def test_tracks_are_forgotten():
    """Memory and the time for a frame both follow the number of tracks held."""
    tracker, most = Plain(), 0
    for index in range(10_000):
        visit, frame = divmod(index, 5)
        place = (400 * (visit % 10), 400 * (visit // 10 % 10))
        found = tracker.update(at(place) if frame < 3 else at(), index / 30)
        assert frame != 2 or found.tracks.tolist() == [visit + 1]
        most = max(most, len(tracker))
    assert most <= 14  # those of the last two seconds


def test_a_clock_set_back_starts_new_tracks():
    tracker = Plain()
    ids([at((5, 5))] * 5, tracker=tracker, start=100)
    assert ids([at((5, 5))] * 5, tracker=tracker)[-1] == [2]


def test_a_time_that_is_no_number_is_refused():
    with pytest.raises(InputError, match="finite"):
        Plain().update(at(), float("nan"))

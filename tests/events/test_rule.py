from dataclasses import replace

import numpy as np
import pytest

from dronespot import Detections
from dronespot.events.rule import EventRule
from dronespot.events.zones import rectangle, watched


def seen(*objects, score=0.9):
    """Boxes of 20 pixels, each given as its track id and its x."""
    found = Detections.of([[x, 0, x + 20, 20] for _, x in objects], [score] * len(objects))
    return replace(found, tracks=np.array([track for track, _ in objects], int))


class Player:
    def __init__(self, rate=10, threshold=0.5):
        self.rule, self.rate, self.frame = EventRule(threshold, gap=10), rate, 0

    def play(self, frames, **options):
        changes = []
        for found in frames:
            began, ended = self.rule.update(found, self.frame / self.rate, **options)
            changes += ["ended"] * len(ended) + ["began"] * len(began)
            self.frame += 1
        return changes


NOTHING, LAMP = [seen()], [seen((1, 0))]
FLIGHT = [seen((1, 10 * n)) for n in range(20)]


@pytest.mark.parametrize(
    ("before", "after"), [(LAMP * 20, seen((2, 5))), (FLIGHT, seen((2, 900)))], ids=["hover", "fly"]
)
def test_a_visit_is_one_event_even_where_its_track_breaks(before, after):
    assert Player().play(before + NOTHING * 50 + [after] * 20 + NOTHING * 110) == ["began", "ended"]


def test_an_hour_of_hovering_is_one_event():
    assert Player(rate=0.5).play(LAMP * 1800) == ["began"]


@pytest.mark.parametrize(
    "frames",
    [
        [seen((1, 0), score=0.55)] * 15,
        [seen((n, 100 * n)) for n in range(1, 99)],
        [seen((0, 0))] * 10,
        (LAMP + NOTHING * 30) * 20,
    ],
    ids=["a weak track", "many glimpses", "a second without a track", "a blink"],
)
def test_an_event_needs_more_than_a_track(frames):
    assert Player().play(frames) == []


@pytest.mark.parametrize("threshold", [0, 0.2, 0.5, 0.8, 0.95])
def test_evidence_is_measured_from_the_threshold_in_force(threshold):
    def frames_needed(score, track=1):
        player = Player(threshold=threshold)
        return next((n for n in range(99) if player.play([seen((track, 0), score=score)])), None)

    assert frames_needed(threshold + 0.6 * (1 - threshold)) == 5  # 0.6 x 0.1 s each, to 0.25
    assert frames_needed(threshold, track=0) in (25, 26)
    assert frames_needed(threshold - 0.01) is None


def test_a_slow_camera_alerts_on_a_drone_that_no_tracker_can_follow():
    assert Player(rate=0.4).play([seen((0, 300 * n)) for n in range(3)]) == ["began"]


def test_drones_that_come_together_share_an_event_and_a_later_one_has_its_own():
    player = Player()
    assert player.play([seen((1, 0), (2, 300))] * 30) == ["began"]
    assert player.play([seen((1, 0), (2, 300), (3, 600))] * 30) == ["began"]
    assert [len(visit.found) for visit in player.rule.visits] == [2, 1]


def test_a_drone_is_news_while_a_standing_thing_blinks():
    assert Player().play(LAMP * 30 + [seen((2, 600))] * 10) == ["began"] * 2


@pytest.mark.parametrize(
    ("frames", "changes"),
    [
        (LAMP * 300 + NOTHING * 50 + [seen((2, 3))] * 50, []),
        ([seen((1, 0), (2, 40))] * 10, ["began"]),
        (NOTHING * 5 + [seen((2, 40))] * 10, ["began"]),
        (FLIGHT, ["began"]),
        (NOTHING * 110 + LAMP * 10, ["began"]),
    ],
    ids=["itself", "a drone beside it", "one in its stead", "one that takes its id", "one later"],
)
def test_silencing_an_object_silences_no_other(frames, changes):
    player = Player()
    player.play(LAMP * 30)
    player.rule.silence(*player.rule.visits)
    assert player.play(frames) == changes


def test_a_drone_that_came_with_a_silenced_object_gets_an_event():
    player, both = Player(), [seen((1, 0), (2, 300))]
    player.play(both * 30)
    player.rule.silence(*player.rule.visits)
    assert player.play(both * 2) == ["began"]
    assert player.rule.visits[0].found.tracks.tolist() == [2]


def test_no_event_begins_while_the_view_settles():
    player = Player()
    assert player.play(LAMP * 20, may_begin=False) == []
    assert player.play(LAMP) == ["began"]


def test_zones_are_polygons_and_small_things_can_be_left_out():
    centres = np.array([[10, 10], [50, 10], [10, 90], [90, 90], [90, 40]])
    found = Detections.of(np.hstack([centres - 4, centres + 4]), [0.1, 0.2, 0.3, 0.4, 0.5])
    an_l = [(0, 0), (0.2, 0), (0.2, 0.8), (1, 0.8), (1, 1), (0, 1)]
    assert watched(found, (100, 100), [an_l]).scores.tolist() == [0.2, 0.5]
    assert watched(found, (100, 100), [an_l, rectangle(1, 0.5, 0.8, 0)]).scores.tolist() == [0.2]
    assert [len(watched(found, (100, 100), [], size)) for size in (8, 9)] == [5, 0]

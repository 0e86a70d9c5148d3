from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from dronespot import NO_TRACK
from dronespot.tracking.camera_motion import STILL
from dronespot.tracking.evidence import Judging
from dronespot.tracking.tracker import Tracker
from tests.tracking.test_tracker import at


def refer(found, times, opinion=4.0):
    """The last result, and when the expert was asked about which x."""
    tracker, asked = Tracker(0.5, Judging(0.6, 1.2, ("drone",), (), 1, expert=0.6)), []

    def expert(boxes):
        asked.append((time, boxes[0, 0]))
        return np.array([[opinion]])

    for time in times:
        tracker.advance(time, STILL)
        last = tracker.match(found, expert=expert)
    return last, asked


def seconds(count, rate=30):
    return np.arange(count * rate) / rate


def test_the_expert_stops_a_lamp_before_it_has_an_id():
    lamp = at((50, 50), score=0.6, verdict=3)
    assert refer(lamp, seconds(5), opinion=3)[0].tracks == [1]
    assert refer(lamp, seconds(5), opinion=-3)[0].tracks == [NO_TRACK]


def test_the_expert_saves_a_drone_that_the_verifier_doubts():
    last, _ = refer(at((50, 50), score=0.6, verdict=-1), seconds(1), opinion=5)
    odds = 0.4 * -1 + 0.6 * 5 - 1.2
    assert last.tracks == [1]
    assert last.scores == pytest.approx(0.6**0.4 / (1 + np.exp(-odds)) ** 0.6)


def test_a_lasting_track_is_referred_ever_more_seldom():
    _, asked = refer(at((50, 50)), seconds(9, rate=100))
    waits = np.diff([time for time, _ in asked])
    assert waits == pytest.approx([0.3, 0.6, 1.2, 2, 2, 2], abs=0.02)


def test_what_is_hopeless_is_never_referred():
    assert refer(at((50, 50), score=0.1, verdict=-4), seconds(3))[1] == []


@pytest.mark.parametrize("rate", [10, 30, 120])
def test_a_swarm_takes_turns_at_five_opinions_a_second(rate):
    _, asked = refer(at(*((40 * n, 50) for n in range(10))), seconds(6, rate))
    assert 30 <= len(asked) <= 33
    assert set(Counter(x for _, x in asked[:30]).values()) == {3}


def test_the_closest_call_is_referred_first():
    found = at((0, 50), (100, 50), (200, 50))
    found.scores[:] = 0.95, 0.55, 0.25
    _, asked = refer(replace(found, verdicts=np.full((3, 1), -5.0)), seconds(1)[:4])
    assert [x for _, x in asked] == [100, 200, 0]


def test_a_clock_set_back_does_not_silence_the_expert():
    _, asked = refer(at((50, 50)), [1000, 1000.1, 0, 0.1])
    assert [time for time, _ in asked] == [1000.1, 0.1]

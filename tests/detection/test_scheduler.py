from collections import Counter

import numpy as np
import pytest

from dronespot import Detections
from dronespot.core.detections import Predicted
from dronespot.core.homography import STILL, Homography
from dronespot.detection.scheduler import Scheduler
from tests.detection.examples import measured


def tracks(corners):
    corners = np.reshape(corners, (-1, 4))
    return Predicted(
        **vars(Detections.of(corners, [1] * len(corners))), serials=np.arange(len(corners))
    )


def row_of(count, shift=0):
    return np.array([[100 * n + shift, 0, 100 * n + shift + 20, 20] for n in range(count)], float)


@pytest.mark.parametrize(("rate", "every"), [(10, 1), (25, 2), (29.97, 3), (30, 3), (60, 6)])
def test_video_is_scanned_as_seldom_as_a_tenth_of_a_second_allows(rate, every):
    scheduler = Scheduler(full_scan=False)
    scanned = [index for index in range(13) if scheduler.begin_frame(index / rate, STILL)]
    assert scanned == list(range(0, 13, every))


def test_a_row_of_lamps_cannot_starve_a_weak_candidate_even_in_a_pan():
    scheduler, looks = Scheduler(full_scan=True), []
    for frame in range(30):
        scheduler.begin_frame(frame / 30, Homography.similarity(shift=15))
        found = Detections.of(
            row_of(31, 15 * frame), [0.28] * 30 + [0.2], ["lamp"] * 30 + ["drone"]
        )
        chosen = found[scheduler.for_verifier(found, tracks([]))]
        scheduler.note(chosen.boxes, np.where(chosen.labels == "lamp", 0.01, 0.6))
        assert len(chosen) <= 8
        looks.append("drone" in chosen.labels)
    assert all(looks[4:])


def test_faint_clutter_is_looked_at_again_only_now_and_then():
    scheduler, faint, looks = Scheduler(full_scan=True), Detections.of([0, 0, 20, 20], [0.21]), []
    for frame in range(30):
        scheduler.begin_frame(frame / 30, STILL)
        chosen = faint[scheduler.for_verifier(faint, tracks([]))]
        scheduler.note(chosen.boxes, np.zeros(len(chosen)))
        looks += [frame] * len(chosen)
    assert looks == [0, 11, 22]


def test_the_faintest_candidate_is_looked_at_where_a_track_is_expected():
    found = Detections.of(row_of(21), [0.35] * 20 + [0.1])
    chosen = Scheduler(full_scan=True).for_verifier(found, tracks(found.boxes[-1] + 3))
    assert chosen.tolist() == [20, *range(7)]


def referred(found, times):
    """When the expert was asked about which row."""
    scheduler, asked = Scheduler(full_scan=True), []
    for time in times:
        scheduler.begin_frame(time, STILL)
        asked += [(time, row) for row in scheduler.for_expert(found, tracks(found.boxes), 1)]
    return asked


def test_a_lasting_track_is_referred_ever_more_seldom():
    asked = referred(measured(row_of(1)), np.arange(900) / 100)
    assert np.diff([time for time, _ in asked]) == pytest.approx([0.3, 0.6, 1.2, 2, 2, 2], abs=0.02)


def test_what_is_hopeless_is_never_referred():
    assert referred(measured(row_of(1), score=0.1), np.arange(90) / 30) == []


@pytest.mark.parametrize("rate", [10, 30, 120])
def test_a_swarm_takes_turns_at_five_crops_a_second(rate):
    asked = referred(measured(row_of(10)), np.arange(6 * rate) / rate)
    assert 30 <= len(asked) <= 33
    assert set(Counter(row for _, row in asked[:30]).values()) == {3}


def test_the_likeliest_drone_is_referred_first():
    found = measured(row_of(3), logits=[[0, 9, 0, 0], [5, 0, 0, 0], [2, 0, 0, 0]])
    assert [row for _, row in referred(found, [0, 0.03, 0.06])] == [1, 2, 0]


def test_a_clock_set_back_does_not_silence_the_expert():
    assert [time for time, _ in referred(measured(row_of(1)), [1000, 0])] == [1000, 0]

import numpy as np

from dronespot import Detections
from dronespot.pipeline.shortlist import Shortlist
from dronespot.tracking.camera_motion import Motion

NOWHERE = np.empty((0, 4))


def test_a_row_of_lamps_cannot_starve_a_weak_candidate_even_in_a_pan():
    shortlist, looks = Shortlist(), []
    for frame in range(30):
        corners = [[100 * n + 15 * frame, 0, 100 * n + 15 * frame + 20, 20] for n in range(31)]
        candidates = Detections.of(corners, [0.28] * 30 + [0.2], ["lamp"] * 30 + ["drone"])
        chosen = shortlist.choose(candidates, NOWHERE, frame / 30, Motion(1, 15))
        shortlist.note(chosen, np.where(chosen.labels == "lamp", 0.01, 0.6), frame / 30)
        assert len(chosen) <= 8
        looks.append("drone" in chosen.labels)
    assert all(looks[4:])


def test_faint_clutter_is_looked_at_again_only_now_and_then():
    shortlist, looks = Shortlist(), []
    for frame in range(30):
        faint = Detections.of([0, 0, 20, 20], [0.21])
        chosen = shortlist.choose(faint, NOWHERE, frame / 30, Motion())
        shortlist.note(chosen, np.zeros(len(chosen)), frame / 30)
        looks += [frame] * len(chosen)
    assert looks == [0, 11, 22]


def test_the_faintest_candidate_is_looked_at_where_a_track_is_expected():
    corners = np.array([[100 * n, 0, 100 * n + 20, 20] for n in range(21)])
    candidates = Detections.of(corners, [0.35] * 20 + [0.1], ["lamp"] * 20 + ["drone"])
    chosen = Shortlist().choose(candidates, corners[-1:] + 3, 0, Motion())
    assert chosen.labels.tolist() == ["drone"] + ["lamp"] * 7

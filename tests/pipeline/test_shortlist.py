import numpy as np

from dronespot import Detections
from dronespot.pipeline.shortlist import Shortlist
from dronespot.tracking.camera_motion import Motion


def test_a_row_of_lamps_cannot_starve_a_weak_candidate_even_in_a_pan():
    shortlist, looks = Shortlist(), []
    for frame in range(30):
        corners = [[100 * n + 15 * frame, 0, 100 * n + 15 * frame + 20, 20] for n in range(31)]
        candidates = Detections.of(corners, [0.28] * 30 + [0.2], ["lamp"] * 30 + ["drone"])
        chosen = shortlist.choose(candidates, frame / 30, Motion(1, 15))
        shortlist.note(chosen, np.where(chosen.labels == "lamp", 0.01, 0.6), frame / 30)
        assert len(chosen) <= 8
        looks.append("drone" in chosen.labels)
    assert all(looks[4:])


def test_faint_clutter_is_looked_at_again_only_now_and_then():
    shortlist, looks = Shortlist(), []
    for frame in range(30):
        chosen = shortlist.choose(Detections.of([0, 0, 20, 20], [0.21]), frame / 30, Motion())
        shortlist.note(chosen, np.zeros(len(chosen)), frame / 30)
        looks += [frame] * len(chosen)
    assert looks == [0, 11, 22]

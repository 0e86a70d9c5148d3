from dronespot import Detections
from dronespot.inference.candidates import STRONG
from dronespot.media.resample import Pyramid
from dronespot.pipeline.movers import raise_movers
from dronespot.tracking.backdrop import Backdrop
from tests.helpers import sky

ROW = [(40 + 50 * n, 60, 20) for n in range(10)]


def made_strong(before, after, corners=None, scores=None):
    backdrop, (pixels, drones) = Backdrop(), sky(640, 240, after)
    backdrop.show(Pyramid(sky(640, 240, before)[0]), 0)
    backdrop.show(Pyramid(pixels), 0.5)
    corners = drones if corners is None else corners
    candidates = Detections.of(corners, scores or [0.1] * len(corners))
    raised = raise_movers(candidates, backdrop).scores
    assert (raised >= candidates.scores).all()
    return [n for n, score in enumerate(raised) if score > STRONG >= candidates.scores[n]]


def test_the_faintest_candidate_is_made_strong_if_it_alone_has_moved():
    assert made_strong(ROW[:-1], ROW) == [9]


def test_only_the_best_three_are_raised_and_strong_ones_take_no_place():
    assert made_strong([], ROW[:6], scores=[0.9, 0.3, 0.2, 0.2, 0.1, 0.1]) == [1, 2, 3]


def test_none_is_raised_when_everything_has_changed():
    assert made_strong([], ROW) == []


def test_a_part_of_a_mover_is_not_raised():
    whole, rotor = [176, 68, 224, 92], [176, 70, 196, 82]
    assert made_strong([], [(200, 80, 48)], [rotor]) == [0]
    assert made_strong([], [(200, 80, 48)], [whole, rotor], [0.8, 0.2]) == []

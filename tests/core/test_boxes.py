import numpy as np
import pytest

from dronespot import Detections
from dronespot.core import boxes


def test_iou_and_coverage_of_half_overlapping_boxes():
    a, b = np.array([[0, 0, 10, 10.0]]), np.array([[5, 0, 25, 10.0], [50, 50, 60, 60]])
    assert boxes.iou(a, b)[0] == pytest.approx([50 / 250, 0])
    assert boxes.coverage(a, b)[0] == pytest.approx([0.5, 0])


def test_a_suppressed_box_suppresses_no_other():
    chain = np.array([[0, 0, 10, 10], [3, 0, 13, 10], [6, 0, 16, 10.0]])
    assert boxes.suppress(chain, np.array([0.9, 0.8, 0.7]), max_iou=0.5).tolist() == [0, 2]


def test_a_part_is_suppressed_only_by_a_better_whole():
    whole_and_part = np.array([[0, 0, 100, 100], [10, 10, 20, 20.0]])
    assert boxes.suppress(whole_and_part, np.array([0.9, 0.5]), 0.5, 0.8).tolist() == [0]
    assert boxes.suppress(whole_and_part, np.array([0.5, 0.9]), 0.5, 0.8).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("parts", "is_pair"),
    [
        ([[0, 0, 60, 40], [40, 10, 100, 50]], True),
        ([[0, 0, 20, 10], [80, 40, 100, 50]], False),  # rotors
        ([[0, 0, 60, 50], [5, 0, 65, 50]], False),  # one drone, boxed twice
        ([[0, 0, 25, 50], [25, 0, 50, 50]], False),  # half of the box is unexplained
        ([], False),
    ],
)
def test_a_box_is_around_two_only_if_they_fill_it(parts, is_pair):
    whole = np.array([[0.0, 0, 100, 50]])
    assert boxes.around_two(whole, np.reshape(parts, (-1, 4))).tolist() == [is_pair]


def test_a_loose_box_repeats_a_better_one_that_it_surrounds():
    tight_and_loose = np.array([[6, 3, 26, 13], [0, 0, 34, 18.0]])  # an IoU of a third
    assert boxes.suppress(tight_and_loose, np.array([0.9, 0.6]), 0.45, 0.8).tolist() == [0]
    assert boxes.suppress(tight_and_loose, np.array([0.9, 0.6]), 0.45).tolist() == [0, 1]


def test_a_speck_is_no_part_of_a_box_on_the_whole_scene():
    scene_and_drone = np.array([[0, 0, 900, 540], [400, 200, 440, 220.0]])
    assert boxes.suppress(scene_and_drone, np.array([0.6, 0.5]), 0.5, 0.8).tolist() == [0, 1]


@pytest.mark.parametrize("seed", range(5))
def test_suppression_leaves_no_overlap_and_drops_nothing_without_cause(seed):
    rng = np.random.default_rng(seed)
    corners = boxes.from_centres(rng.uniform(0, 60, (80, 2)), rng.uniform(5, 30, (80, 2)))
    kept = boxes.suppress(corners, rng.random(80), max_iou=0.4)
    overlaps = boxes.iou(corners, corners[kept])
    assert ((overlaps[kept] > 0.4).sum(axis=1) == 1).all()
    assert (overlaps.max(axis=1) > 0.4).all()


def test_detections_index_like_an_array():
    found = Detections.of([[0, 0, 1, 1], [2, 2, 3, 3]], [0.2, 0.9], ["bird", "drone"])
    assert found[found.scores > 0.5].labels.tolist() == ["drone"]
    assert found[-1].boxes.tolist() == [[2, 2, 3, 3]]
    assert [one.scores[0] for one in found.best_first()] == [0.9, 0.2]
    assert found[:0].boxes.shape == (0, 4)

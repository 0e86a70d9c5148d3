import pytest

from dronespot.core.model_file import ModelFile
from dronespot.detection.suppression import suppress
from tests.detection.examples import measured

WHOLE, PART, NEARLY_WHOLE = [0, 0, 200, 100], [150, 10, 186, 28], [50, 0, 250, 100]


def kept(model, corners, scores, labels="drone", logits=4):
    return len(
        suppress(measured(corners, scores, logits, label=labels), ModelFile.open(model).card)
    )


@pytest.mark.parametrize(("logit", "count"), [(0, 1), (4, 2)])
def test_a_small_drone_inside_a_large_ones_box_is_its_own_but_a_rotor_is_not(logit, count):
    assert kept("default", [WHOLE, PART], [0.95, 0.9], logits=logit) == count


def test_half_of_a_drone_is_no_bird():
    assert kept("default", [WHOLE, [0, 0, 110, 100]], [0.95, 0.9], ["drone", "bird"]) == 1


def test_one_close_drone_gets_one_box():
    assert kept("default", [WHOLE, NEARLY_WHOLE, [0, 0, 110, 70]], [0.95, 0.9, 0.9]) == 1


@pytest.mark.parametrize("model", ["default", "yolov5s-ngn"])
def test_a_bird_does_not_hide_a_drone(model):
    assert kept(model, [WHOLE, NEARLY_WHOLE], [0.95, 0.9], ["bird", "drone"]) == 2

from math import atan, exp, pi

import pytest
import torch

from dronespot.training.box_losses import BOX_LOSSES

# A 4x2 box and a 4x4 label share 3x1. The union is 21, the hull 5x5, the centres (1, 2) apart.
BOX, LABEL = [0.0, 0, 4, 2], [1.0, 1, 5, 5]
MISS = 1 - 3 / 21
V = 4 / pi**2 * (atan(2) - atan(1)) ** 2
GAMMA = 2 - 2 * 2 / 5
BY_HAND = {
    "iou": MISS,
    "giou": MISS + 4 / 25,
    "diou": MISS + 5 / 50,
    "ciou": MISS + 5 / 50 + V**2 / (MISS + V),
    "eiou": MISS + 5 / 50 + 0 / 25 + 4 / 25,
    "siou": MISS + (2 - exp(-GAMMA / 25) - exp(-GAMMA * 4 / 25) + (1 - exp(-2 / 4)) ** 4) / 2,
}


@pytest.mark.parametrize("name", BY_HAND)
def test_values_worked_by_hand(name):
    loss = BOX_LOSSES[name](torch.tensor([BOX, LABEL]), torch.tensor([LABEL, LABEL]))
    assert loss.tolist() == pytest.approx([BY_HAND[name], 0], abs=1e-5)


@pytest.mark.parametrize("name", BOX_LOSSES)
@pytest.mark.parametrize("box", [LABEL, [9.0, 9, 12, 12], [2.0, 2, 2, 2], [3.0, 1, 3, 5]])
@pytest.mark.parametrize("label", [LABEL, [2.0, 2, 2, 2]])
def test_gradients_are_finite_for_equal_disjoint_and_empty_boxes(name, box, label):
    box = torch.tensor(box, requires_grad=True)
    loss = BOX_LOSSES[name](box, torch.tensor(label))
    loss.backward()
    assert torch.cat([loss[None], box.grad]).isfinite().all()

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from dronespot.core.model_file import ModelFile
from dronespot.inference.runtime import compile_graph
from dronespot.training import weights
from dronespot.training.recipe_file import load_recipe
from dronespot.training.tasks.expert import ExpertTask
from tests.helpers import sky


class ReadsItsInput(torch.nn.Module):
    def forward(self, logits):
        return logits, None


def test_doubtful_crops_are_always_chosen_and_clear_ones_now_and_then():
    def draw(rng, _index):
        return {"pixels": rng.choice([-20.0, 0, 20], 1)}

    plain = SimpleNamespace(recipe=load_recipe("expert"), sampler=lambda *_: draw)
    rng = np.random.default_rng(0)
    sampler = ExpertTask(plain, ReadsItsInput()).sampler(None, rng)
    _, counts = np.unique([sampler(rng, n)["pixels"] for n in range(2000)], return_counts=True)
    assert counts / counts[1] == pytest.approx([0.2, 1, 0.5], abs=0.05)


def test_the_shipped_experts_weights_are_read_back_from_its_graph():
    networks = weights.build_networks(load_recipe("expert", {"luma": True}))
    weights.load_model(networks, ModelFile.open("default"))
    crops = np.stack([sky(96, 96, drones)[0] for drones in ([(48, 48, 40)], [])])
    with torch.no_grad():
        logits, corners = networks["expert"](torch.from_numpy(crops))
    boxes, scores = compile_graph(ModelFile.open("default").graph("expert", "int8"))(crops)
    assert scores[:, 0].round().tolist() == [1, 0]
    np.testing.assert_allclose(logits.sigmoid()[:, 0], scores[:, 0], atol=0.03)
    np.testing.assert_allclose(corners[0], boxes[0], atol=0.01)

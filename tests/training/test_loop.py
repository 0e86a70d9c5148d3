import copy

import numpy as np
import pytest
import torch
from torch import nn

from dronespot import ModelError
from dronespot.training.checkpoint import Checkpoint
from dronespot.training.loop import fit
from dronespot.training.recipe import Schedule


def sample(rng, _index):
    return {"pixels": rng.normal(size=(3, 5, 5)).astype(np.float32)}


class Toy:
    """Learns to give ones. Its rounds are judged by a script."""

    epoch_size = 12

    def __init__(self, fitness=(1, 2, 3), killed_at=None):
        self.fitness, self.killed_at, self.judged = list(fitness), killed_at, []

    def sampler(self, network, rng):
        return sample

    def loss(self, outputs, batch):
        return (outputs.float() - 1).square().mean()

    def judge(self, network):
        self.judged.append(copy.deepcopy(network.state_dict()))
        return {"fitness": self.fitness.pop(0)}

    def stepped(self, done, *_):
        if done == self.killed_at:
            raise KeyboardInterrupt

    def round_ended(self, *_):
        pass


def learn(path, task, **settings):
    torch.manual_seed(0)
    network = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4))
    schedule = Schedule(**{"rounds": 3, "batch_size": 4, "learning_rate": 0.1} | settings)
    return fit(network.to(memory_format=torch.channels_last), task, schedule, 0, path, task)


def same(a, b):
    return a.keys() == b.keys() and all(torch.equal(a[key], b[key]) for key in a)


@pytest.mark.parametrize("optimiser", ["adamw", "sgd"])
def test_a_killed_and_resumed_run_ends_exactly_as_a_whole_one(tmp_path, optimiser):
    whole = learn(tmp_path / "whole", Toy(), optimiser=optimiser)
    with pytest.raises(KeyboardInterrupt):
        learn(tmp_path / "killed", Toy(killed_at=5), optimiser=optimiser)
    resumed = learn(tmp_path / "killed", Toy(fitness=(2, 3)), optimiser=optimiser)
    assert same(resumed.network, whole.network)
    assert same(resumed.best, whole.best)
    assert [past.loss for past in resumed.history] == [past.loss for past in whole.history]
    assert whole.history[-1].loss < whole.history[0].loss


def test_the_best_weights_outlast_worse_rounds_and_a_resume(tmp_path):
    first = Toy(fitness=(1, 5), killed_at=7)
    with pytest.raises(KeyboardInterrupt):
        learn(tmp_path / "run", first)
    learn(tmp_path / "run", Toy(fitness=(4,)))
    assert same(Checkpoint.load(tmp_path / "run").best, first.judged[1])


def test_frozen_modules_keep_their_weights_and_statistics(tmp_path):
    state = learn(tmp_path / "run", Toy(), freeze=("1",)).network
    assert state["1.weight"].tolist() == state["1.running_var"].tolist() == [1] * 4


def test_a_diverging_run_stops_and_saves_nothing(tmp_path):
    with pytest.raises(ModelError, match="diverged at step"):
        learn(tmp_path / "run", Toy(), optimiser="sgd", learning_rate=1e9, weight_decay=1e9)
    assert not (tmp_path / "run").exists()


def test_a_foreign_file_is_no_checkpoint(tmp_path):
    torch.save({}, tmp_path / "best.pt")
    with pytest.raises(ModelError, match="not a dronespot checkpoint"):
        Checkpoint.load(tmp_path / "best.pt")

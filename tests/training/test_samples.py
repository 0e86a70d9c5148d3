from pathlib import Path

import numpy as np
import pytest
import torch

from dronespot import InputError
from dronespot.media.resample import Pyramid
from dronespot.networks.scanner import decode
from dronespot.training.checkpoint import Checkpoint
from dronespot.training.composed.corpus import Picture, load_corpus
from dronespot.training.composed.scenes import Scene, view
from dronespot.training.recipe import Source
from dronespot.training.recipe_file import load_recipe
from dronespot.training.run_folder import RunFolder
from dronespot.training.sources import open_sources
from dronespot.training.tasks.scanner import centre_focal, targets
from dronespot.training.train import train
from tests.helpers import write_yolo


@pytest.mark.parametrize("scale", [0.3, 1, 1.7])
@pytest.mark.parametrize("seed", range(4))
def test_a_view_moves_boxes_with_their_pixels(scale, seed):
    pixels = np.full((256, 256, 3), 128, np.uint8)
    pixels[100:120, 60:100] = 255
    halvings = [pixels, pixels[::2, ::2].copy(), Pyramid(pixels).level(1)]
    picture = Picture(halvings, np.array([[60.0, 100, 100, 120]]), np.array([0]), Source())
    scene = view(
        np.random.default_rng(seed), picture, np.array([90, 100]), np.array([60, 50]), scale, 128
    )
    weight = scene.pixels[..., 0] - 128.0
    centre = [(weight.sum(axis) * (np.arange(128) + 0.5)).sum() / weight.sum() for axis in (0, 1)]
    assert (scene.boxes[0, :2] + scene.boxes[0, 2:]) / 2 == pytest.approx(centre, abs=0.3)


def test_each_head_is_asked_for_its_own_sizes_and_never_for_look_alikes():
    corners = np.array([[10.0, 34, 30, 38], [60, 60, 160, 160], [150, 10, 170, 30]])
    sample = targets(Scene(None, corners, np.array([0, 0, -1])), classes=1)
    assert np.argwhere(sample["heat8"][0] == 1).tolist() == [[4, 2]]
    assert np.argwhere(sample["heat32"][0] == 1).tolist() == [[3, 3]]
    assert sample["box8"][4, 2].tolist() == [10, 34, 30, 38]
    assert decode(torch.zeros(1, 4, 24, 24), 8)[0, 4, 2].tolist() == [10, 26, 30, 46]


def test_the_focal_loss_at_a_score_of_one_half():
    loss = centre_focal(torch.zeros(3), torch.tensor([1, 0, 0.5]))
    assert loss.tolist() == pytest.approx(np.log(2) / 4 * np.array([1, 1, 1 / 16]))


def test_val_is_never_trained_on(tmp_path):
    write_yolo(tmp_path)
    for path in (tmp_path / "images/val").iterdir():
        path.write_bytes(b"reading this would fail")
    recipe = load_recipe("adapt", {"data": str(tmp_path), "drawn_drones": 4})
    training, _ = load_corpus(recipe, open_sources(recipe))
    assert 5 <= len(training.objects) <= 8
    with pytest.raises(InputError, match="never trained on"):
        open_sources(load_recipe("adapt", {"data": str(Path(tmp_path, "images/val"))}))


def test_a_papers_model_trains_on_full_size_crops_with_refitted_anchors(tmp_path):
    settings = {"data": str(write_yolo(tmp_path / "d")), "pictures": "full-size", "drawn_drones": 8}
    settings |= {"schedule.rounds": 1, "schedule.steps_per_round": 2, "schedule.batch_size": 2}
    run = RunFolder.claim(tmp_path / "run", load_recipe("cheng2024", settings))
    train(run)
    checkpoint = Checkpoint.load(run.checkpoint("detector"))
    assert checkpoint.history[0].figures["held_out_loss"] > 0
    assert checkpoint.best["head.anchors"][0, 0, 0] < 35  # the published one is 70 px wide

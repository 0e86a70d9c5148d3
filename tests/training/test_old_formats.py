"""Models, and the recipes of runs, had no expert before version 3 and no look-alikes before 2."""

import json
import re
import zipfile

import pytest
import safetensors.torch
import torch

from dronespot import Detector
from dronespot.core.model_file import ModelFile
from dronespot.training import weights
from dronespot.training.recipe_file import load_recipe
from dronespot.training.run_folder import RunFolder
from tests.helpers import sky


def write_old(path, version):
    with zipfile.ZipFile(ModelFile.open("default").path) as new, zipfile.ZipFile(path, "w") as old:
        parts = {name: new.read(name) for name in new.namelist() if "expert" not in name}
        card = json.loads(parts["card.json"]) | {"format_version": version}
        del card["verify"]["expert"]
        tensors = safetensors.torch.load(parts["weights.safetensors"])
        tensors = {name: tensor for name, tensor in tensors.items() if "expert" not in name}
        if version == 1:
            del card["look_alikes"], card["verify"]["doubt"]
            tensors |= {name: t[:1] for name, t in tensors.items() if "verifier/logits" in name}
        parts |= {
            "card.json": json.dumps(card),
            "weights.safetensors": safetensors.torch.save(tensors),
        }
        for name, content in parts.items():
            old.writestr(name, content)
    return str(path)


def drone_weights(recipe):
    networks = weights.build_networks(recipe)
    weights.load_model(networks, recipe.start)
    assert len(networks["verifier"].logits.weight) == len(recipe.labels)
    return networks["verifier"].logits.weight[0]


@pytest.mark.parametrize(("version", "doubt", "labels"), [(1, 2, 1), (2, 1.2, 4)])
def test_an_old_model_detects_and_can_be_trained_on(tmp_path, version, doubt, labels):
    old = write_old(tmp_path / "old.dronespot", version)
    assert Detector(old)(sky()[0]).labels.tolist() == ["drone"]
    assert ModelFile.open(old).card.verify.doubt == doubt
    adapt, default, expert = (
        RunFolder.claim(tmp_path / "run", load_recipe(name, {"start": old, "data": "."})).recipe
        for name in ("adapt", "default", "expert")
    )
    assert (len(adapt.labels), len(default.labels)) == (labels, 4)
    assert (adapt.expert.share, expert.expert.share > 0) == (0, True)  # only one can get weights
    assert torch.equal(drone_weights(adapt), drone_weights(expert))
    assert torch.equal(drone_weights(adapt), drone_weights(default))


def test_an_old_run_that_began_from_the_shipped_model_goes_on_with_one_label(tmp_path):
    run = RunFolder.claim(tmp_path, load_recipe("adapt", {"data": str(tmp_path)}))
    run.begin()
    text = (tmp_path / "recipe.toml").read_text()
    text = re.sub(r"look_alikes = \[[^]]*]|\[expert]\n(.+\n)+", "", text)
    (tmp_path / "recipe.toml").write_text(text)

    old = RunFolder.open(tmp_path)
    old.require_settings("adapt", {})
    assert (old.recipe.labels, old.recipe.expert.share) == (("drone",), 0)
    assert torch.equal(drone_weights(old.recipe), drone_weights(run.recipe))

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from dronespot import Detector
from dronespot.core.model_file import ModelFile
from dronespot.training.checkpoint import Checkpoint
from tests.helpers import COMMAND, run, run_offline, sky, write_video, write_yolo


def settings(**values):
    return [f"--set={key.replace('__', '.')}={value}" for key, value in values.items()]


SMALL_PAPER = ["--recipe", "cheng2024", *settings(image_size=64, schedule__batch_size=4)]
SMALL_ADAPT = settings(
    drawn_drones=8,
    expert__batch_size=4,
    **{
        f"{n}__{k}": v
        for n in ("scanner", "verifier", "expert")
        for k, v in (("rounds", 1), ("steps_per_round", 3))
    },
)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_yolo(tmp_path_factory.mktemp("data"), train=16)


def test_a_papers_model_is_killed_resumed_exported_and_finds_drones(data, tmp_path):
    longer = settings(schedule__rounds=10, schedule__steps_per_round=20, augmentation__mosaic=0)
    call = ["train", *SMALL_PAPER, *longer, "--data", data, "--out", tmp_path]
    with subprocess.Popen([*COMMAND, *call], stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline().startswith("detector, round 1 of 10: loss")
        process.kill()
    killed = (tmp_path / "detector.safetensors").read_bytes()

    assert "already in use" in run(*call).stderr
    assert "other settings" in run(*call, "--resume", "--set", "seed=1").stderr
    assert (tmp_path / "detector.safetensors").read_bytes() == killed
    done = run(*call, "--resume")

    assert (done.returncode, done.stdout) == (0, f"{tmp_path / 'yolov5s-ngn.dronespot'}\n"), (
        done.stderr
    )
    assert "round 1 of" not in done.stderr
    assert ModelFile.open(done.stdout.strip()).card.architecture == "yolov5s-ngn"
    left = {path.name.removeprefix("detector-") for path in tmp_path.iterdir()}
    assert {"recipe.toml", "history.csv", "curves.svg", "batch.jpg"} <= left
    history = Checkpoint.load(tmp_path / "detector.safetensors").history
    best = max(history, key=lambda past: past.figures["fitness"]).figures["map50"]
    scored = run("evaluate", data, "--model", done.stdout.strip(), "--precision", "float", "--json")
    assert (len(history), best > 0.5) == (10, True)
    assert json.loads(scored.stdout)["map50"] == pytest.approx(best, abs=0.1)


def test_two_processes_train_as_one(data, tmp_path):
    script = tmp_path / "both.py"
    script.write_text(f"""
import os, pathlib, torch
from dronespot.training import loop
from dronespot.training.recipe_file import load_recipe
from dronespot.training.run_folder import RunFolder
from dronespot.training.train import train

learn, seen = loop._Learner.learn, []
def spy(self, task, batch, step):
    loss = learn(self, task, batch, step)
    weights = sum(p.sum().item() for p in self._network.parameters())
    seen.append([len(batch["pixels"]), loss, weights])
    pathlib.Path(os.environ["RANK"] + ".json").write_text(str(seen))
    return loss
loop._Learner.learn = spy

if __name__ == "__main__":
    small = {{"image_size": 64, "schedule.rounds": 1, "schedule.batch_size": 8}}
    small["data"] = {str(data)!r}
    train(RunFolder.claim(pathlib.Path("run"), load_recipe("cheng2024", small)))
""")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    address = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}
    subprocess.run(
        [*torchrun, *address, script], cwd=tmp_path, env=loopback, check=True, timeout=600
    )

    first, second = (np.array(json.loads((tmp_path / f"{n}.json").read_text())) for n in (0, 1))
    assert first[:, 0].tolist() == second[:, 0].tolist() == [4, 4]  # half of each batch
    assert (first[:, 1] != second[:, 1]).all()  # of other samples
    assert (first[:, 2] == second[:, 2]).all()  # and yet the same weights
    assert len(Checkpoint.load(tmp_path / "run/detector.safetensors").history) == 1


def test_labelled_data_adapts_the_shipped_model(data, tmp_path):
    done = run("train", "--data", data, "--out", tmp_path, *SMALL_ADAPT)
    assert done.returncode == 0, done.stderr
    adapted, shipped = ModelFile.open(done.stdout.strip()), ModelFile.open("default")
    assert "recall on 40 drawn drones" in done.stderr
    assert " labelled drones that were not trained on" in done.stderr
    assert (tmp_path / "start.zip").read_bytes() == shipped.path.read_bytes()
    assert adapted.weights() != shipped.weights()
    assert adapted.graph("expert", "int8") != shipped.graph("expert", "int8")
    assert adapted.card.verify == shipped.card.verify
    assert adapted.card.credits == shipped.card.credits
    assert adapted.card.look_alikes == ("bird", "airplane", "helicopter")
    assert len(Detector(adapted.path)(sky()[0])) == 1


def test_negatives_alone_leave_the_scanner_as_it_is_and_nothing_goes_online(tmp_path):
    video = write_video(tmp_path / "site.mp4", [sky()[0]] * 10)
    call = ["train", "--negatives", video, "--out", tmp_path / "run", *SMALL_ADAPT]
    done = run_offline(*call, *settings(expert__rounds=0), home=tmp_path)
    assert (done.returncode, done.stdout.count("\n")) == (0, 1), done.stdout + done.stderr
    adapted = Detector(done.stdout.strip(), threshold=0, precision="float")
    shipped = Detector(threshold=0, precision="float")
    assert adapted(sky()[0]).scores[0] < shipped(sky()[0]).scores[0]
    for name in ("scan", "expert"):
        graphs = [ModelFile.open(m).graph(name, "int8") for m in (done.stdout.strip(), "default")]
        assert graphs[0] == graphs[1]


def test_bad_data_is_refused_before_anything_is_written(tmp_path):
    done = run("train", "--data", tmp_path, "--out", tmp_path / "run")
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert list(tmp_path.iterdir()) == []

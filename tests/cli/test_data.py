import json
import shutil

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from dronespot import InputError, UsageError
from dronespot.datasets.pixels import load
from dronespot.datasets.recognise import open_dataset
from dronespot.datasets.resplit import resplit
from dronespot.datasets.writers import write_dataset
from tests.datasets.examples import LAYOUTS
from tests.helpers import run, write_files, write_yolo


def contents(path):
    return sorted(
        (
            item.split,
            frame.pixels.tobytes(),
            [label.name for label in item.labels],
            item.boxes(*frame.pixels.shape[1::-1]).round(2).tolist(),
        )
        for item, frame in load(open_dataset(path).sound().items)
    )


@pytest.mark.parametrize("name", ["random", "yolo", "DUT detection", "Roboflow COCO", "clips"])
def test_a_round_trip_loses_nothing(tmp_path, name):
    first = tmp_path / "0"
    write_yolo(first) if name == "random" else write_files(first, LAYOUTS[name])
    for step, layout in enumerate(["coco", "yolo", "coco"], 1):
        write_dataset(open_dataset(tmp_path / str(step - 1)), tmp_path / str(step), layout)
        assert contents(tmp_path / str(step)) == contents(first)


def test_converted_labels_load_in_pycocotools(tmp_path):
    write_files(tmp_path / "in", LAYOUTS["yolo"])
    assert run("data", "convert", "in", "out", "--to", "coco", cwd=tmp_path).returncode == 0
    coco = COCO(tmp_path / "out/annotations/instances_train.json")
    [annotation] = coco.anns.values()
    assert (annotation["bbox"], coco.cats[annotation["category_id"]]["name"]) == (
        [80, 30, 40, 40],
        "Drone",
    )


def test_converting_overwrites_nothing_and_leaves_nothing_half_done(tmp_path):
    data = write_yolo(tmp_path / "in")
    with pytest.raises(UsageError, match="already in use"):
        write_dataset(open_dataset(data), data, "yolo")
    (data / "images/val/p9.png").write_bytes(b"broken")
    with pytest.raises(InputError, match=r"p9\.png"):
        write_dataset(open_dataset(data), tmp_path / "out", "yolo")
    assert list(tmp_path.iterdir()) == [data]


def with_twins(root):
    """Three pairs that lie on both sides: by their look, by Roboflow's name, and by their video."""
    write_yolo(root)
    Image.open(root / "images/train/p0.png").resize((80, 80)).save(root / "images/val/small.jpg")
    for old, new in {
        "train/p1": "train/x_jpg.rf.0a1",
        "val/p8": "val/x_jpg.rf.9b2",
        "train/p2": "train/DJI_0004_000001",
        "val/p9": "val/DJI_0004_000950",
    }.items():
        for folder, suffix in (("images", "png"), ("labels", "txt")):
            shutil.move(root / folder / f"{old}.{suffix}", root / folder / f"{new}.{suffix}")
    return root


def test_check_counts_and_lists_problems(tmp_path):
    data = with_twins(tmp_path / "d")
    write_files(data, {"images/train/p3.png": "broken", "labels/train/p4.txt": "\n0 1 2 3 4"})

    done = run("data", "check", data, "--json", "--sheet", tmp_path / "sheet.jpg")

    report = json.loads(done.stdout)
    assert (done.returncode, report["images"], report["boxes"]) == (1, 13, 11)
    assert report["box_sizes"]["median"] == pytest.approx(32, abs=1)
    assert {(p["file"].rsplit("/")[-1], p["line"], p["fatal"]) for p in report["problems"]} == {
        ("p3.png", None, True),
        ("p4.txt", 2, True),
        ("small.jpg", None, False),
        ("x_jpg.rf.9b2.png", None, False),
        ("DJI_0004_000950.png", None, False),
    }
    assert np.asarray(Image.open(tmp_path / "sheet.jpg")).shape == (320, 1280, 3)


@pytest.mark.parametrize("seed", range(6))
def test_split_keeps_twins_together(tmp_path, seed):
    items = resplit(open_dataset(with_twins(tmp_path)), val=0.5, seed=seed).items
    side = {item.media.stem: item.split for item in items}
    assert side["p0"] == side["small"]
    assert side["x_jpg.rf.0a1"] == side["x_jpg.rf.9b2"]
    assert side["DJI_0004_000001"] == side["DJI_0004_000950"]
    assert 6 <= list(side.values()).count("val") <= 7


def test_a_new_split_passes_the_check(tmp_path):
    assert run("data", "split", with_twins(tmp_path / "d"), tmp_path / "out").returncode == 0
    done = run("data", "check", tmp_path / "out")
    assert (done.returncode, done.stdout.split()[-2:]) == (0, ["Problems", "0"])


def test_one_video_cannot_be_split(tmp_path):
    with pytest.raises(InputError, match="one scene"):
        resplit(open_dataset(write_files(tmp_path, LAYOUTS["clips"])))

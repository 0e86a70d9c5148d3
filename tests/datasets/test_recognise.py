import os

import numpy as np
import pytest

from dronespot import InputError
from dronespot.datasets.classes import OTHER, match_classes
from dronespot.datasets.pixels import load
from dronespot.datasets.recognise import open_dataset
from tests.datasets.examples import BOX, EMPTY_VOC, LAYOUTS, ROW, voc
from tests.helpers import write_files


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_puts_the_drone_in_the_right_place(tmp_path, name):
    items = open_dataset(write_files(tmp_path, LAYOUTS[name])).sound().items
    assert [len(item.labels) for item in items] in ([0, 1], [0, 1, 0])
    assert items[1].boxes(200, 100)[0] == pytest.approx(BOX)
    assert list(match_classes([items[1].labels[0].name], ["drone"]).values()) == [0]
    assert [frame.pixels.shape for _, frame in load(items)] == [(100, 200, 3)] * len(items)


@pytest.mark.parametrize("name", LAYOUTS)
def test_damaged_labels_are_read_or_refused_by_name(tmp_path, name):
    rng, root = np.random.default_rng(0), write_files(tmp_path, LAYOUTS[name])
    refusals = []
    for file in (root / file for file, content in LAYOUTS[name].items() if content):
        whole = file.read_bytes()
        for _ in range(20):
            at, length = rng.integers(len(whole)), rng.integers(4)
            junk = bytes(rng.choice(list(b'-,.9e \n"[]<x\xff'), rng.integers(4)).tolist())
            file.write_bytes(whole[:at] + junk + whole[at + length :])
            try:
                open_dataset(root).sound()
            except InputError as error:
                refusals.append(str(error))
        file.write_bytes(whole)
    assert refusals
    assert all(message.startswith(str(root)) for message in refusals)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1 100 50 40 40", "not pixels"),
        ("1 0,5 0,5 0,2 0,4", "a point, not a comma"),
        (f"2 {ROW}", "class 2"),
        ("1 0.5 0.5 0.2", "x y width height"),
        ("1 nan 0.5 0.2 0.4", "finite"),
        (f"1 {ROW} 45", "must be a score"),
    ],
)
def test_a_bad_yolo_row_is_refused_with_file_and_line(tmp_path, row, cause):
    write_files(tmp_path, LAYOUTS["yolo"] | {"labels/train/b.txt": f"0 {ROW}\n{row}"})
    with pytest.raises(InputError, match=rf"b\.txt, line 2: .*{cause}"):
        open_dataset(tmp_path).sound()


@pytest.mark.parametrize("layout", ["yolo", "Roboflow COCO", "Det-Fly", "LabelMe", "clips"])
def test_a_label_file_over_the_limit_is_refused_unread(tmp_path, layout):
    write_files(tmp_path, LAYOUTS[layout])
    os.truncate(tmp_path / [name for name in LAYOUTS[layout] if "0009" not in name][-1], 2**30 + 1)
    with pytest.raises(InputError, match="limit of 1 GiB"):
        open_dataset(tmp_path).sound()


def test_a_coordinate_just_outside_is_clipped_and_counted(tmp_path):
    write_files(tmp_path, LAYOUTS["yolo"] | {"labels/train/b.txt": "1 0.5 0.5 1.002 0.4"})
    dataset = open_dataset(tmp_path).sound()
    assert dataset.items[1].boxes(200, 100)[0] == pytest.approx([0, 30, 200, 70])
    assert [(problem.line, "clipped" in problem.message) for problem in dataset.problems] == [
        (1, True)
    ]


def test_surplus_label_rows_are_reported_with_both_counts(tmp_path):
    rows = "".join(f"{frame} 0\n" for frame in range(27))
    dataset = open_dataset(write_files(tmp_path, {"v.mp4": None, "v.txt": rows}))
    assert len(dataset.items) == 3
    assert [problem.message for problem in dataset.problems] == [
        "labels for 27 frames, but v.mp4 has 3"
    ]


@pytest.mark.parametrize(
    ("files", "splits"),
    [
        (LAYOUTS["Roboflow YOLO"], ["train", "val"]),
        (LAYOUTS["DUT detection"], ["train", "val"]),
        (LAYOUTS["Det-Fly"] | {"ImageSets/Main/test.txt": "0100002\n"}, ["", "test"]),
        (
            {"data.yaml": "val: sets/b\nnames: [x]", "sets/a/1.png": None, "sets/b/2.png": None}
            | {"sets/b/2.txt": ""},
            ["", "val"],
        ),
    ],
)
def test_splits_are_found_where_datasets_state_them(tmp_path, files, splits):
    assert [item.split for item in open_dataset(write_files(tmp_path, files)).items] == splits


def test_a_folder_of_pictures_finds_its_labels(tmp_path):
    write_files(
        tmp_path, LAYOUTS["yolo"] | {"images/val/c.png": None, "labels/val/c.txt": f"1 {ROW}"}
    )
    [item] = open_dataset(tmp_path / "images/val").items
    assert (item.media.name, item.split, len(item.labels)) == ("c.png", "val", 1)


def test_an_unknown_layout_says_what_was_found_and_expected(tmp_path):
    write_files(tmp_path, {"a.png": None, "b.png": None, "notes.txt": "hello"})
    with pytest.raises(InputError, match=r"Found 2 \.png, 1 \.txt; expected YOLO"):
        open_dataset(tmp_path)


def test_two_layouts_in_one_folder_need_a_choice(tmp_path):
    write_files(tmp_path, {"a.png": None, "a.txt": f"0 {ROW}", "a.xml": EMPTY_VOC})
    with pytest.raises(InputError, match=r"yolo \(such as .*a\.txt\) and voc"):
        open_dataset(tmp_path)
    assert open_dataset(tmp_path, "voc").items[0].labels == ()


def test_a_label_that_fits_two_pictures_is_refused(tmp_path):
    write_files(tmp_path, {"a.png": None, "a.jpg": None, "a.xml": voc()})
    with pytest.raises(InputError, match=r"a\.jpg or to .*a\.png"):
        open_dataset(tmp_path).sound()


def test_classes_are_matched_by_name_and_strangers_refused():
    names = ["bird", "UAV", "uav", "Drone"]
    assert match_classes(names, ["drone"]) == {"bird": OTHER, "UAV": 0, "uav": 0, "Drone": 0}
    with pytest.raises(InputError, match="'Drohne'"):
        match_classes(["Drohne", "bird"], ["drone"])
    renamed = match_classes(["Drohne", "car"], ["drone"], {"drohne": "drone", "car": "other"})
    assert renamed == {"Drohne": 0, "car": OTHER}


@pytest.mark.parametrize(
    ("name", "splits"),
    [
        ("campus", {"train": 1248, "val": 111}),
        ("outlines", {"train": 389}),
        ("flying", {"train": 641}),
    ],
)
def test_real_datasets_have_their_stated_sizes(real_data, name, splits):
    found = [item.split for item in open_dataset(real_data / name).sound().items]
    assert {split: found.count(split) for split in found} == splits

import pytest

from dronespot import InputError
from dronespot.datasets.check import warnings
from dronespot.datasets.likeness import origin
from dronespot.datasets.recognise import open_dataset
from dronespot.datasets.writers import write_dataset
from dronespot.evaluation.groups import grouping
from dronespot.evaluation.predictions import read_predictions
from tests.datasets.examples import ROW, coco, frames, voc
from tests.helpers import write_files

PICTURES = {f"images/{video}/frame_00000{n}.png": None for video in "ab" for n in (0, 1)}
TWO_VIDEOS = PICTURES | {name.replace(".png", ".txt"): f"0 {ROW}" for name in PICTURES}


@pytest.mark.parametrize(
    "rows",
    [
        "data/images/b/frame_000000.png\ndata/images/b/frame_000001.png",
        "b\\frame_000000\nb/frame_000001",
        "b",
    ],
)
def test_a_list_tells_frames_of_one_name_apart(tmp_path, rows):
    dataset = open_dataset(write_files(tmp_path, TWO_VIDEOS | {"val.txt": rows}))
    assert [item.split for item in dataset.items] == ["", "", "val", "val"]
    assert dataset.problems == []


def test_a_listed_name_that_fits_two_videos_is_refused(tmp_path):
    write_files(tmp_path, TWO_VIDEOS | {"val.txt": "frame_000000"})
    with pytest.raises(InputError, match=r"val\.txt: frame_000000 could refer to"):
        open_dataset(tmp_path).sound()


@pytest.mark.parametrize(
    "labels",
    [
        {f"labels/b/frame_00000{n}.txt": f"0 {ROW}" for n in (0, 1)},
        {f"labels/b/frame_00000{n}.xml": voc() for n in (0, 1)},
        {"all.json": coco([f"b/frame_00000{n}.png" for n in (0, 1)])},
    ],
)
def test_the_labels_of_a_lost_frame_do_not_pass_to_another_video(tmp_path, labels):
    write_files(tmp_path, PICTURES | labels)
    (tmp_path / "images/b/frame_000001.png").unlink()
    dataset = open_dataset(tmp_path).sound()
    assert [i.media for i in dataset.items if i.labels] == [tmp_path / "images/b/frame_000000.png"]
    assert "frame_000001" in str(dataset.problems[0])


def test_folders_count_in_their_order_and_only_inside_the_dataset(tmp_path):
    files = {"images/1/2/x.png": None, "images/2/1/x.png": None, "labels/2/1/x.txt": f"0 {ROW}"}
    items = open_dataset(write_files(tmp_path / "1/2", files)).sound().items
    assert [len(item.labels) for item in items] == [0, 1]


def test_a_label_file_claims_no_video_of_another_name(tmp_path):
    files = {"Clip_1.mov": None, "Video_001.txt": "0 1 80 30 40 40 drone", "Video_001.mp4": None}
    items = open_dataset(write_files(tmp_path, files)).sound().items
    assert {item.media.name for item in items} == {"Video_001.mp4"}
    (tmp_path / "Video_001.mp4").unlink()
    with pytest.raises(InputError, match="no labels that match"):
        open_dataset(tmp_path)


def test_frames_are_of_their_folders_video_also_after_a_conversion(tmp_path):
    first = open_dataset(write_files(tmp_path / "in", TWO_VIDEOS))
    write_dataset(first, tmp_path / "out", "yolo")
    for dataset in (first, open_dataset(tmp_path / "out")):
        a0, a1, b0, b1 = map(origin, dataset.items)
        assert a0 == a1 != b0 == b1


def test_one_video_on_both_sides_is_a_leak(tmp_path):
    write_files(tmp_path, TWO_VIDEOS | {"val.txt": "b/frame_000001"})
    [leak] = warnings(open_dataset(tmp_path))
    assert f"shares its origin with {tmp_path}/images/b/frame_000000.png" in leak.message


def test_mot_sequences_are_groups_of_their_own_with_their_own_predictions(tmp_path):
    for name in "ab":
        write_files(tmp_path / "d" / name, frames("img1") | {"gt/gt.txt": "1,1,81,31,40,40"})
    dataset = open_dataset(tmp_path / "d")
    assert set(map(grouping("folder", dataset.items), dataset.items)) == {"a/img1", "b/img1"}
    write_files(tmp_path, {"found/b/img1/000002.txt": f"0 {ROW} 0.9"})
    [item] = read_predictions(tmp_path / "found", dataset)
    assert item.media == tmp_path / "d/b/img1/000002.jpg"

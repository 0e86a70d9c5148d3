import pytest

from dronespot import InputError
from dronespot.datasets.recognise import open_dataset
from tests.datasets.examples import LAYOUTS, ROW
from tests.helpers import write_files

PLACES = ("town/a", "town/b", "coast/a", "coast/c")
FILES = {f"images/{place}.jpg": None for place in PLACES}
FILES |= {f"labels/{place}.txt": f"0 {ROW}" for place in PLACES}
FILES |= {
    "one.txt": "./images/town/a.jpg\n./images/town/b.jpg\n",
    "lists/two.txt": "\ufeffimages\\coast\\a.jpg\r\n/home/me/set/images/coast/c.jpg\r\n",
}
STATED = {"town/a": "train", "town/b": "train", "coast/a": "val", "coast/c": "val"}


def splits(path):
    items = open_dataset(path).sound().items
    assert all(len(item.labels) == 1 for item in items)
    return {f"{item.media.parent.name}/{item.media.stem}": item.split for item in items}


@pytest.mark.parametrize(
    "text",
    [
        "train: [images/town]\nval: [images/coast/a.jpg, images/coast/c.jpg]",
        "train: one.txt\nval: lists/two.txt",
        "train: {root}/images/town\nval: {root}/images/coast/",
        "train: images\\town\nvalid: .\\images\\coast",
        "train: D:\\old\\images\\town\nval: /content/old/images/coast",
        "path: images\ntrain: town\nval: coast\ntest:",
        "path: ../datasets/moved\ntrain: ./images/town\nval: ./images/coast",
        "train: images\nval: images/coast",
    ],
)
@pytest.mark.parametrize("given", ["", "data.yaml"])
def test_a_split_is_read_however_it_is_written(tmp_path, text, given):
    write_files(tmp_path, FILES | {"data.yaml": f"{text.format(root=tmp_path)}\nnames: [drone]"})
    assert splits(tmp_path / given) == STATED


@pytest.mark.parametrize(
    "text",
    [
        "path: ../set\ntrain: one.txt\nval: images/coast",
        "train: ../set/one.txt\nval: ../set/images/coast",
    ],
)
@pytest.mark.parametrize("given", ["", "mine.yml"])
def test_the_file_may_lie_apart_from_its_pictures(tmp_path, text, given):
    write_files(tmp_path / "set", FILES)
    write_files(tmp_path, {"settings/mine.yml": f"{text}\nnames: [drone]"})
    assert splits(tmp_path / "settings" / given) == STATED


def test_what_is_stated_overrules_folder_names_and_the_rest_is_left_out(tmp_path):
    files = {name.replace("coast", "train"): content for name, content in FILES.items()}
    text = "train: images/town/a.jpg\nval: images/train\nnames: [drone]"
    write_files(tmp_path, files | {"data.yaml": text})
    assert splits(tmp_path) == {"town/a": "train", "train/a": "val", "train/c": "val"}
    [warning] = open_dataset(tmp_path).problems
    assert "b.jpg: is in no stated split" in str(warning)


@pytest.mark.parametrize("val", ["images/cost", "gone.txt", "labels/coast", "[images/coast, x]"])
def test_a_split_that_leads_nowhere_is_an_error(tmp_path, val):
    write_files(tmp_path, FILES | {"data.yaml": f"train: images/town\nval: {val}\nnames: [drone]"})
    with pytest.raises(InputError, match=r"data\.yaml: val is said to be .* no picture is there"):
        open_dataset(tmp_path).sound()


def test_an_empty_file_is_not_passed_over(tmp_path):
    with pytest.raises(InputError, match=r"data\.yaml: expected keys"):
        open_dataset(write_files(tmp_path, FILES | {"data.yaml": ""}))


def test_roboflow_states_a_test_split_that_it_did_not_export(tmp_path):
    files = LAYOUTS["Roboflow YOLO"]
    write_files(tmp_path, files | {"data.yaml": f"test: ../test/images\n{files['data.yaml']}"})
    assert [item.split for item in open_dataset(tmp_path).sound().items] == ["train", "val"]


def names(path):
    return [label.name for item in open_dataset(path).sound().items for label in item.labels]


def test_the_file_that_is_given_names_the_classes(tmp_path):
    files = {"a.png": None, "a.txt": f"0 {ROW}", "data.yaml": "names: [bird, drone]"}
    write_files(tmp_path, files | {"new.yaml": "names: [drone, bird]"})
    assert (names(tmp_path), names(tmp_path / "new.yaml")) == (["bird"], ["drone"])
    (tmp_path / "data.yaml").rename(tmp_path / "old.yaml")
    with pytest.raises(InputError, match=r"new\.yaml and .*old\.yaml disagree"):
        open_dataset(tmp_path)


def test_datasets_side_by_side_keep_their_own_names(tmp_path):
    files = {
        "a/data.yaml": "names: [bird]",
        "b/data.yaml": "names: [drone]",
        "c/classes.txt": "kite",
    }
    for part in "abc":
        files |= {f"{part}/1.png": None, f"{part}/1.txt": f"0 {ROW}"}
    assert names(write_files(tmp_path, files)) == ["bird", "drone", "kite"]

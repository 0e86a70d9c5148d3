import zlib

from dronespot.datasets.recognise import open_dataset, open_unlabelled
from dronespot.training.recipe_file import load_recipe
from dronespot.training.sources import is_held_out, source_warnings
from tests.datasets.examples import frames
from tests.helpers import run, write_files


def held_out(items):
    recipe = load_recipe("adapt", {"data": ".", "held_out": 0.5})
    return [is_held_out(item, recipe) for item in items]


def test_mot_sequences_are_held_out_one_by_one_wherever_the_data_lies(tmp_path):
    for number in range(12):
        write_files(tmp_path / f"a/train/s{number}", frames("img1") | {"gt/gt.txt": ""})
    sides = held_out(open_dataset(tmp_path / "a").items)
    assert sides[::3] == sides[1::3] == sides[2::3]
    assert set(sides) == {False, True}
    assert held_out(open_dataset((tmp_path / "a").rename(tmp_path / "b")).items) == sides


def test_a_file_in_its_splits_folder_is_held_out_by_its_name_alone(tmp_path):
    places = "train", "images/train", "train/images"
    write_files(tmp_path, {f"{place}/{n}.jpg": None for place in places for n in range(6)})
    items = open_unlabelled(tmp_path).items
    assert held_out(items) == [zlib.crc32(item.media.name.encode()) < 2**31 for item in items]


def test_surplus_label_rows_are_warned_of_until_an_offset_explains_them(tmp_path):
    write_files(tmp_path, {"v.mp4": None, "v.txt": "".join(f"{n} 0\n" for n in range(5))})
    settings = {"data": str(tmp_path)}
    [warning] = source_warnings(load_recipe("adapt", settings))
    assert warning.message == "labels for 5 frames, but v.mp4 has 3"
    assert not list(source_warnings(load_recipe("adapt", settings | {"label_offsets": {"*": -2}})))


def test_train_shows_the_warnings_before_it_starts(tmp_path):
    write_files(tmp_path, {"d/v.mp4": None, "d/v.txt": "".join(f"{n} 0\n" for n in range(5))})
    done = run("train", "--data", "d", "--label-offset", "v.txt=-1", cwd=tmp_path)
    assert "v.txt: labels for 4 frames, but v.mp4 has 3" in done.stderr
    assert "no training picture has a label called drone" in done.stderr

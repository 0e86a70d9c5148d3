from importlib import resources

import pytest

from dronespot import UsageError
from dronespot.core.settings import load_settings
from dronespot.live.config import load_config
from dronespot.training.recipe_file import load_recipe


def write(folder, **files):
    """Gives the first file."""
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.toml").write_text(text)
    return folder / f"{next(iter(files))}.toml"


def test_setting_one_key_of_an_included_table_keeps_the_others(tmp_path):
    own = 'include = "site.toml"\n[events]\ngap = 5\n[mqtt]\nhost = "near"'
    site = '[events]\nkeep_days = 365\ngap = 20\n[mqtt]\nhost = "far"\ntls = true'
    config = load_config(write(tmp_path, own=own, site=site), ["a.mp4"])
    assert (config.events.gap, config.events.keep_days) == (5, 365)
    assert (config.mqtt.host, config.mqtt.tls) == ("near", True)


def test_a_partial_schedule_keeps_the_optimiser_and_a_list_in_a_table_is_one_value(tmp_path):
    paper = (resources.files("dronespot.training") / "recipes/cheng2024.toml").read_text()
    own = 'include = "paper.toml"\n[schedule]\nrounds = 2\n[augmentation]\nhsv = [0, 0, 0.1]'
    recipe = load_recipe(write(tmp_path, own=own, paper=paper))
    assert (recipe.schedule.rounds, recipe.schedule.optimiser) == (2, "sgd")
    assert recipe.augmentation.hsv == (0, 0, 0.1)


def test_includes_and_tables_merge_at_any_depth(tmp_path):
    write(
        tmp_path / "parts",
        middle='include = "base.toml"\nlist = [2]\na.b.y = 2\na.b.z = 2',
        base="list = [1]\na.w = 1\na.b.x = 1\na.b.y = 1\na.b.z = 1",
    )
    top = write(tmp_path, top='include = "parts/middle.toml"\nlist = [3]\na.b.z = 3')
    assert load_settings(top, dict, {"a": {"v": 4}}) == {
        "list": [1, 2, 3],
        "a": {"v": 4, "w": 1, "b": {"x": 1, "y": 2, "z": 3}},
    }


@pytest.mark.parametrize(
    ("included", "message"),
    [
        ('include = "top.toml"', "top.toml: includes itself"),
        ('include = "gone.toml"', "gone.toml"),
        ('include = ["a.toml"]', "other.toml: `include` takes the name of one file"),
        ("gap = ", "other.toml: Invalid value"),
    ],
)
def test_a_mistake_in_an_included_file_is_placed(tmp_path, included, message):
    with pytest.raises(UsageError, match=message):
        load_settings(write(tmp_path, top='include = "other.toml"', other=included), dict)

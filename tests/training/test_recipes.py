import msgspec
import pytest

from dronespot import UsageError
from dronespot.training.optimiser import learning_rate
from dronespot.training.recipe import Schedule
from dronespot.training.recipe_file import load_recipe, parse_value


def test_the_papers_recipes_hold_their_published_settings():
    cheng, liu = load_recipe("cheng2024"), load_recipe("liu2022")
    assert (cheng.model, cheng.schedule.rounds, cheng.schedule.momentum) == (
        "yolov5s-ngn",
        300,
        0.937,
    )
    assert (liu.model, liu.schedule.rounds, liu.schedule.momentum) == (
        "efficientlite-asff",
        150,
        0.8,
    )
    assert cheng.schedule.warm_up * cheng.schedule.rounds == pytest.approx(3)


def test_the_shipped_models_share_their_data_and_its_credits():
    default, ngn = load_recipe("default"), load_recipe("yolov5s-ngn")
    assert (ngn.sources, ngn.credits) == (default.sources, default.credits[:-1])
    assert load_recipe("expert").sources == default.sources
    assert len(ngn.sources) == len(ngn.credits) == 6


def test_any_setting_can_be_overridden():
    texts = {
        "verifier.rounds": "2",
        "sources.1.frame_step": "9",
        "name": "mine",
        "classes": '["a"]',
    }
    recipe = load_recipe("default", {key: parse_value(text) for key, text in texts.items()})
    assert (recipe.verifier.rounds, recipe.sources[1].frame_step) == (2, 9)
    assert (recipe.name, recipe.classes) == ("mine", ("a",))


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("schedule.learning_rte", 1, "did you mean `learning_rate`"),
        ("schedule.batch_size", 0, r">= 1 - at `\$.schedule.batch_size`"),
        ("name", "../escape", r"\$.name"),
        ("sources.7.path", "x", "no setting"),
    ],
)
def test_a_wrong_setting_is_named(key, value, message):
    with pytest.raises(UsageError, match=message):
        load_recipe("cheng2024", {key: value})


def test_a_recipe_saved_by_notepad_is_read_or_refused_with_the_cause(tmp_path):
    text = msgspec.toml.encode(load_recipe("liu2022")).decode()
    (path := tmp_path / "mine.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load_recipe(path) == load_recipe("liu2022")
    path.write_text(text, encoding="utf-16")
    with pytest.raises(UsageError, match="save it as UTF-8"):
        load_recipe(path)


def test_the_rate_warms_up_and_falls_by_a_cosine():
    schedule = Schedule(
        rounds=10, steps_per_round=100, batch_size=1, learning_rate=2, final_rate=0.1, warm_up=0.01
    )
    rates = [learning_rate(schedule, step) for step in (0, 9, 500, 1000)]
    assert rates == pytest.approx([0.2, 2, 1.1, 0.2], abs=1e-3)


@pytest.mark.parametrize(
    ("settings", "name", "architecture"),
    [
        ({}, "efficientlite-asff", "efficientlite-asff"),
        ({"model": "yolov5s-asff"}, "yolov5s-asff", "yolov5s-asff"),
        ({"model": "yolov5s-asff", "name": "mine"}, "mine", "yolov5s-asff"),
        ({"box_loss": "ciou"}, "efficientlite-asff", "efficientlite-asff"),
        ({"neck": "pan"}, "yolov5s-efficientlite", "yolov5s-efficientlite"),
        ({"neck": "my.necks:Neck"}, "efficientlite+my.necks.Neck", "efficientlite+my.necks:Neck"),
    ],
)
def test_a_model_is_never_named_after_another_architecture(settings, name, architecture):
    recipe = load_recipe("liu2022", settings)
    assert (recipe.model_name, recipe.architecture) == (name, architecture)

import pytest

from dronespot import UsageError
from dronespot.training.recipe_file import load_recipe
from dronespot.training.run_folder import RunFolder


@pytest.mark.parametrize(
    ("recipe", "begun", "changed"),
    [
        ("adapt", {"expert.share": 0}, {"expert.share": 0.6}),
        ("adapt", {}, {"expert.share": 0}),
        ("default", {}, {"expert.share": 0.6, "expert.rounds": 2}),
    ],
)
def test_a_resumed_run_neither_gains_nor_loses_an_expert(tmp_path, recipe, begun, changed):
    run = RunFolder.claim(tmp_path, load_recipe(recipe, begun | {"data": str(tmp_path)}))
    run.require_settings(recipe, begun)
    with pytest.raises(UsageError, match="other settings"):
        run.require_settings(recipe, changed)

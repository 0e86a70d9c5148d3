import shutil

import pytest

from dronespot import UsageError
from dronespot.core.model_file import ModelFile
from dronespot.training.recipe_file import load_recipe
from dronespot.training.run_folder import RunFolder
from dronespot.training.start import open_start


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


def test_a_run_keeps_its_start_when_that_file_is_replaced(tmp_path):
    shipped, start = ModelFile.open("default").path, tmp_path / "mine.dronespot"
    shutil.copy(shipped, start)
    recipe = load_recipe("adapt", {"start": str(start), "data": str(tmp_path)})
    run = RunFolder.claim(tmp_path / "run", recipe)
    run.begin(open_start(run))
    shutil.copy(ModelFile.open("yolov5s-ngn").path, start)
    assert open_start(RunFolder.open(run.path)).path.read_bytes() == shipped.read_bytes()

from dataclasses import replace

import pytest

from dronespot import ModelError
from dronespot.core.model_file import ModelFile
from dronespot.training.checkpoint import Checkpoint, Round
from dronespot.training.export import export
from dronespot.training.recall import Recall, check_recall
from dronespot.training.recipe_file import load_recipe
from dronespot.training.run_folder import RunFolder
from dronespot.training.train import train
from tests.helpers import write_sky, write_yolo


@pytest.mark.parametrize(
    ("before", "after", "collapsed"),
    [(30, 0, True), (30, 20, True), (30, 22, False), (3, 0, True), (3, 1, False), (0, 0, False)],
)
def test_a_collapse_is_a_large_share_and_more_than_chance(before, after, collapsed):
    assert Recall("drawn", 40, before, after).collapsed(0.7) == collapsed


def test_labelled_drones_count_only_if_they_were_not_trained_on(tmp_path):
    data = write_yolo(tmp_path / "data", train=4, val=3)
    run = RunFolder.claim(
        tmp_path / "run", load_recipe("adapt", {"data": str(data), "held_out": 0})
    )
    shipped = ModelFile.open("default").path
    drawn, labelled = check_recall(run, shipped, shipped)
    assert (drawn.drones, labelled.drones) == (40, 3)
    assert drawn.before == drawn.after >= 20  # or a collapse could go unseen


def test_a_blind_model_is_not_written_and_the_drones_among_the_negatives_are_named(
    tmp_path, monkeypatch
):
    # Scores pushed this near to 0 would fail the check of INT8 first, which is not the subject.
    monkeypatch.setattr("dronespot.training.convert._MAX_INT8_ERROR", 10)
    write_sky(tmp_path / "site/drone.png")
    write_sky(tmp_path / "site/empty.png", drones=[])
    settings = {"negatives": [str(tmp_path / "site")], "drawn_drones": 4, "expert.share": 0}
    settings |= {"verifier.rounds": 0, "verifier.steps_per_round": 1, "scanner.steps_per_round": 1}
    run = RunFolder.claim(tmp_path / "run", load_recipe("adapt", settings))
    train(run)
    checkpoint = Checkpoint.load(run.checkpoint("verifier"))
    checkpoint.best["logits.bias"] -= 8
    replace(checkpoint, history=[Round(0, 0, {})]).save(run.checkpoint("verifier"))

    with pytest.raises(
        ModelError, match=r"collapsed.* before, 0\.[01]\d after.*drone\.png"
    ) as error:
        export(run)
    assert "empty.png" not in str(error.value)
    assert (run.path / "suspect-negatives.jpg").exists()
    assert not list(run.path.glob("*.dronespot"))

"""A run of a video recipe to a model file: its start, with a motion network and a fitted scorer."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
from msgspec.structs import replace

from dronespot.core.atomic import write_atomically
from dronespot.core.card import FORMAT_VERSION
from dronespot.core.model_file import MOTION, ModelFile, Precision, write_model
from dronespot.networks.motion import MotionNet
from dronespot.networks.table import count_parameters
from dronespot.training import weights
from dronespot.training.checkpoint import Checkpoint
from dronespot.training.convert import convert
from dronespot.training.graphs import Verify
from dronespot.training.recipe import VideoRecipe
from dronespot.training.run_folder import RunFolder
from dronespot.training.video.store import stored_candidates
from dronespot.training.video.validation import Bin, Validation

_PRECISIONS: tuple[Precision, ...] = "int8", "float"
_CURVE = 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98


def export_with_scorer(run: RunFolder, recipe: VideoRecipe, path: Path) -> dict[str, float]:
    """Gives the scorer's cross-validated figures, and leaves them by threshold in the run."""
    start, checkpoint = ModelFile.open(run.kept_start), Checkpoint.load(run.checkpoint(MOTION))
    network = MotionNet().eval()
    network.load_state_dict(checkpoint.best)
    names = [name for name in start.graph_names() if name != MOTION]
    graphs = {(name, p): start.graph(name, p) for name in names for p in _PRECISIONS}
    graphs[MOTION, "float"], *_ = convert(Verify(network), np.load(run.samples(MOTION)), MOTION)
    packed = weights.pack({MOTION: network}, start, ["scanner", "verifier", "expert"])

    minutes = sum(past.seconds for past in checkpoint.history) / 60
    card = replace(
        start.card,
        format_version=FORMAT_VERSION,
        name=recipe.name,
        motion=True,
        parameters=start.card.parameters + (0 if start.card.motion else count_parameters(network)),
        training=f"{minutes:.0f} minutes on motion in video, after {start.card.training}",
        credits=tuple(dict.fromkeys(recipe.credits + start.card.credits)),
    )
    with TemporaryDirectory() as scratch:
        write_model(draft := Path(scratch, path.name), card, graphs, packed)
        store = run.path / f"candidates-{len(checkpoint.history)}"
        validation = Validation(recipe, *stored_candidates(store, recipe, draft))

    threshold = validation.threshold() if recipe.threshold is msgspec.UNSET else recipe.threshold
    write_model(path, replace(card, scorer=validation.fit(), threshold=threshold), graphs, packed)
    curve = [{"threshold": t} | validation.figures(t) for t in sorted({*_CURVE, threshold})]
    _write_table(run.path / "scorer-curve.csv", curve[0], [row.values() for row in curve])
    _write_table(run.path / "scorer-calibration.csv", Bin._fields, validation.calibration())
    return {"threshold": threshold} | validation.figures(threshold)


def _write_table(path: Path, header: Iterable[str], rows: Iterable[Iterable[float]]) -> None:
    table = io.StringIO()
    csv.writer(table).writerows([header, *([f"{value:.6g}" for value in row] for row in rows)])
    write_atomically(path, table.getvalue().encode())

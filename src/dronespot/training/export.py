"""A training run to a model file."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, cast

import msgspec
import numpy as np

from dronespot.core.atomic import write_atomically
from dronespot.core.card import Card, FullSize, Resized
from dronespot.core.errors import UsageError
from dronespot.core.model_file import (
    DEFAULT_MODEL,
    EXPERT,
    MOTION,
    SUFFIX,
    ModelFile,
    Precision,
    write_model,
)
from dronespot.media.resample import round_up
from dronespot.networks.anchor_detector import AnchorDetector
from dronespot.networks.expert import Expert
from dronespot.networks.motion import MotionNet
from dronespot.networks.scanner import Scanner
from dronespot.networks.table import count_gflops, count_parameters
from dronespot.networks.verifier import Verifier
from dronespot.training import weights
from dronespot.training.checkpoint import Checkpoint
from dronespot.training.composed.crops import scan_rule
from dronespot.training.convert import convert
from dronespot.training.graphs import Scan, Verify
from dronespot.training.recall import Recall, check_recall
from dronespot.training.recipe import AnchorRecipe, Recipe, TwoStageRecipe, VideoRecipe
from dronespot.training.run_folder import RunFolder
from dronespot.training.start import open_start, start_in_first_export
from dronespot.training.tasks import verifier as verifier_task
from dronespot.training.tasks.resized import resized_rule
from dronespot.training.video.export import export_with_scorer

_GRAPHS = {"detector": "scan", "scanner": "scan", "verifier": "verify", EXPERT: EXPERT}


class Exported(NamedTuple):
    path: Path
    errors: dict[str, float]
    """How far each new INT8 graph's scores are from float, as a share of their mean."""
    recalls: list[Recall]
    """Before and after training, for a run that began from a model."""
    figures: dict[str, float]
    """Of a scorer that was fitted, at its threshold."""


def export(run: RunFolder, folder: Path | None = None) -> Exported:
    """Write the run's best weights as a model file, in its own folder by default.

    Nothing is written if a graph does not agree with its network on the held-out samples, or if
    the model misses many of the drones that its start found.
    """
    for name in run.recipe.schedules:
        if not run.checkpoint(name).exists():
            raise UsageError(f"{run.path}: the {name} is not trained yet; go on with --resume")
    path = (folder or run.path) / f"{run.recipe.model_name}{SUFFIX}"
    if isinstance(run.recipe, VideoRecipe):
        return Exported(path, {}, [], export_with_scorer(run, run.recipe, path))
    networks = weights.build_networks(run.recipe)
    graphs: dict[tuple[str, Precision], bytes] = {}
    start = baseline = open_start(run)
    if run.recipe.start and not start:
        start, shipped = start_in_first_export(run), ModelFile.open(DEFAULT_MODEL)
        baseline = shipped if shipped.card.classes == run.recipe.classes else None
    errors, seconds = {}, 0.0
    for name, network in networks.items():
        checkpoint = Checkpoint.load(run.checkpoint(name))
        network.eval().load_state_dict(checkpoint.best)
        seconds += sum(past.seconds for past in checkpoint.history)
        graph = _GRAPHS[name]
        if start and not checkpoint.history and _fits(start, graph, run.recipe):
            # It did not learn, so it keeps the calibration that it got on more varied pictures.
            graphs[graph, "float"] = start.graph(graph, "float")
            graphs[graph, "int8"] = start.graph(graph, "int8")
            continue
        module = (
            Verify(network)
            if isinstance(network, Verifier | Expert)
            else Scan(cast(Scanner, network))
        )
        converted = convert(module, np.load(run.samples(name)), graph)
        graphs[graph, "float"], graphs[graph, "int8"], errors[graph] = converted

    if start and start.card.motion:
        graphs[MOTION, "float"] = start.graph(MOTION, "float")

    with TemporaryDirectory() as scratch:
        draft = Path(scratch, path.name)
        packed = weights.pack(networks, start, [MOTION])
        write_model(draft, _card(run, start, networks, seconds), graphs, packed)
        recalls = check_recall(run, baseline.path, draft) if baseline else []
        write_atomically(path, draft.read_bytes())
    return Exported(path, errors, recalls, {})


def _fits(start: ModelFile, graph: str, recipe: Recipe) -> bool:
    """Whether it has this graph, with a column for each label that the new card names."""
    if graph == "scan":
        return start.card.scan.luma == (isinstance(recipe, TwoStageRecipe) and recipe.luma)
    return graph in start.graph_names() and start.card.labels == recipe.labels


def _card(
    run: RunFolder, start: ModelFile | None, networks: weights.Networks, seconds: float
) -> Card:
    recipe = cast(TwoStageRecipe | AnchorRecipe, run.recipe)
    scanner = cast(AnchorDetector, next(iter(networks.values())))
    rule: FullSize | Resized = scan_rule(scanner)
    frame = 1920, round_up(1080, scanner.side_multiple)
    if isinstance(recipe, AnchorRecipe) and recipe.pictures == "resized":
        rule, frame = resized_rule(recipe, scanner), (recipe.image_size, recipe.image_size)

    folders = [Path(recipe.data, source.path) for source in recipe.sources] if recipe.data else []
    data = ", ".join(path.name for path in (*folders, *map(Path, recipe.negatives)))
    training, credits = f"{seconds / 60:.0f} minutes on {data}", recipe.credits
    verify = verifier_task.RULE if "verifier" in networks else None
    if start:
        before = start.card
        training = joined_runs(f"{training}, after {before.training}")
        credits = tuple(dict.fromkeys(credits + before.credits))
    elif recipe.start:
        training += f", after an earlier {Path(recipe.start).stem}"
    if verify and isinstance(recipe, TwoStageRecipe):
        verify = msgspec.structs.replace(verify, expert=recipe.expert.share)
    motion, scorer = bool(start and start.card.motion), start.card.scorer if start else None
    if verify and not scorer:  # kept in the file, so that its scores stay as they are now
        scorer = ModelFile.open(DEFAULT_MODEL).card.scorer
    return Card(
        name=recipe.model_name,
        architecture=recipe.architecture,
        classes=recipe.classes,
        look_alikes=recipe.labels[len(recipe.classes) :],
        threshold=_threshold(recipe, start),
        scan=rule,
        verify=verify,
        motion=motion,
        scorer=scorer,
        parameters=sum(map(count_parameters, [*networks.values(), *[MotionNet()] * motion])),
        gflops=count_gflops(scanner, *frame),
        training=training,
        credits=credits,
    )


def _threshold(recipe: Recipe, start: ModelFile | None) -> float:
    if recipe.threshold is not msgspec.UNSET:
        return recipe.threshold
    if isinstance(recipe, AnchorRecipe):
        return 0.5
    return (start if start and start.card.scorer else ModelFile.open(DEFAULT_MODEL)).card.threshold


def joined_runs(training: str) -> str:
    """With runs that follow each other on the same data told as one."""
    twice = re.compile(
        r"(\d+) minutes on ((?:(?!, after ).)+), after (\d+) minutes on \2(?=, after |$)"
    )
    while twice.search(training):
        training = twice.sub(lambda m: f"{int(m[1]) + int(m[3])} minutes on {m[2]}", training)
    return training

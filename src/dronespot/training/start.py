"""The model that a run began from.

A run keeps a copy. Runs of earlier releases kept only a name, which may mean other weights by now.
"""

from dataclasses import replace
from fnmatch import fnmatchcase

import msgspec
import safetensors.torch
import torch

from dronespot.core.atomic import write_atomically
from dronespot.core.errors import UsageError
from dronespot.core.model_file import SUFFIX, ModelFile, shipped_models
from dronespot.training.checkpoint import Checkpoint, under
from dronespot.training.recipe import TwoStageRecipe
from dronespot.training.run_folder import RunFolder


def open_start(run: RunFolder) -> ModelFile | None:
    """None if the run began from no model, or if that is gone."""
    name = run.recipe.start
    if not name:
        return None
    if run.kept_start.exists():
        return ModelFile.open(run.kept_start)
    if not any(run.checkpoint(network).exists() for network in run.recipe.schedules):
        return ModelFile.open(name)
    # Each release may ship other weights, with the very layers unchanged that a run freezes.
    if name in shipped_models():
        return None
    try:
        start = ModelFile.open(name)
    except UsageError:
        return None
    return start if _matches_checkpoints(start, run) else None


def require_checkpoints_suffice(run: RunFolder) -> None:
    """For a run whose start is gone: no network may still need it, as weights or as teacher."""
    recipe = run.recipe
    gone = f"{run.path}: began from {recipe.start}, whose weights of that time are gone"
    advice = "begin a new run, or finish this one with the release and the model that began it"
    for network in recipe.schedules:
        if not run.checkpoint(network).exists():
            raise UsageError(f"{gone}, and the {network} needs them; {advice}")
    if not (isinstance(recipe, TwoStageRecipe) and recipe.teacher):
        return
    for network, schedule in recipe.schedules.items():
        done = len(Checkpoint.load(run.checkpoint(network)).history)
        if network != "scanner" and done < schedule.rounds:
            raise UsageError(
                f"{gone}, and the {network} needs them as its teacher; "
                f"`dronespot export` gives the best so far, or else {advice}"
            )


def start_in_first_export(run: RunFolder) -> ModelFile | None:
    """What is left of a start that is gone, in the model that the run's own release exported.

    That has its rules, its credits, and the graphs of the networks that did not learn. It is set
    aside, since the next export takes its place.
    """
    kept, exported = run.path / "first-export.zip", run.path / f"{run.recipe.name}{SUFFIX}"
    # A later release's export may have been made with another start.
    if (
        not kept.exists()
        and exported.exists()
        and ModelFile.open(exported).card.format_version == run.first_model_format()
    ):
        write_atomically(kept, exported.read_bytes())
    if not kept.exists():
        return None
    model = ModelFile.open(kept)
    before = model.card.training.partition(", after ")[2] or run.recipe.start
    return replace(model, card=msgspec.structs.replace(model.card, training=before))


def _matches_checkpoints(start: ModelFile, run: RunFolder) -> bool:
    """Whether the tensors that training cannot have changed are those of `start`."""
    weights = safetensors.torch.load(start.weights())
    for network, schedule in run.recipe.schedules.items():
        if not run.checkpoint(network).exists():
            continue
        checkpoint = Checkpoint.load(run.checkpoint(network))
        frozen = [f"{module}.*" for module in schedule.freeze] if checkpoint.history else ["*"]
        for key, theirs in under(weights, network).items():
            # The logits gain or lose rows where the two differ in their look-alikes.
            if not key.startswith("logits.") and any(fnmatchcase(key, p) for p in frozen):
                ours = checkpoint.network.get(key)
                if ours is None or not torch.equal(ours, theirs.to(ours.dtype)):
                    return False
    return True

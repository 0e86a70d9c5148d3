"""A whole training run: the scanner, then the verifier on the scanner's mistakes."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path

import huggingface_hub
import numpy as np
import safetensors.torch
import torch
from torch import nn

from dronespot.core.atomic import write_atomically
from dronespot.core.errors import ModelError, UsageError
from dronespot.core.model_file import ModelFile
from dronespot.networks.scanner import Scanner
from dronespot.networks.verifier import Verifier
from dronespot.training.checkpoint import Weights, under
from dronespot.training.corpus import load_corpus
from dronespot.training.hardware import best_device
from dronespot.training.loop import fit, held_out_batches
from dronespot.training.recipe import Recipe, Schedule
from dronespot.training.run_folder import Inputs, RunFolder
from dronespot.training.scanner_task import ScannerTask
from dronespot.training.task import Task
from dronespot.training.verifier_task import VerifierTask

OnProgress = Callable[[str, int, int, float], None]
"""Told the network's name, its steps in all, its steps done, and its recent loss."""

_EXPORT_SAMPLES = 768


def start_run(recipe: Recipe, data: Path, out: Path, start: str | None = None) -> RunFolder:
    """Claim `out` for a new run, which begins from the weights of the model `start` if given."""
    for source in recipe.sources:
        if not (data / source.path).is_dir():
            raise UsageError(
                f"{data / source.path}: the recipe names this folder, but it is absent"
            )
    if start is not None:
        model = ModelFile.open(start)
        if model.card.classes != recipe.classes:
            raise UsageError(f"{start}: finds {model.card.classes}, the recipe {recipe.classes}")
        start = str(model.path.resolve())
    return RunFolder.create(out, recipe, Inputs(str(data.resolve()), start))


def check_unchanged(
    run: RunFolder, recipe: Recipe | None, data: Path | None, start: str | None
) -> None:
    """A resumed run may be given its settings again, but not other ones."""
    same = {
        "recipe": recipe in (None, run.recipe),
        "data": data is None or str(data.resolve()) == run.inputs.data,
        "model": start is None or str(ModelFile.open(start).path.resolve()) == run.inputs.start,
    }
    for setting, unchanged in same.items():
        if not unchanged:
            raise UsageError(f"{run.path}: cannot resume with another {setting} than it began with")


def train(run: RunFolder, on_progress: OnProgress = lambda *_: None) -> None:
    """Train whatever the run has not finished."""
    recipe = run.recipe
    scanner, verifier = _first_networks(run)
    corpora = load_corpus(recipe, Path(run.inputs.data))

    def stage(name: str, network: nn.Module, task: Task, schedule: Schedule) -> None:
        network.to(best_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
        pixels = torch.cat([b["pixels"] for b in held_out_batches(task, schedule, recipe.seed)])
        samples = io.BytesIO()
        np.save(samples, pixels[:_EXPORT_SAMPLES].numpy())
        write_atomically(run.samples(name), samples.getvalue())

        on_step = partial(on_progress, name, schedule.steps)
        result = fit(network, task, schedule, recipe.seed, run.checkpoint(name), on_step)
        network.eval().load_state_dict(result.best)

    stage("scanner", scanner, ScannerTask(recipe, *corpora), recipe.scanner)
    stage("verifier", verifier, VerifierTask(recipe, *corpora, scanner), recipe.verifier)


def _first_networks(run: RunFolder) -> tuple[Scanner, Verifier]:
    torch.manual_seed(run.recipe.seed)
    scanner, verifier = Scanner(len(run.recipe.classes)), Verifier(len(run.recipe.classes))
    if run.checkpoint("verifier").exists():
        return scanner, verifier
    if run.inputs.start:
        weights = safetensors.torch.load(ModelFile.open(run.inputs.start).weights())
        scanner.load_state_dict(under(weights, "scanner"))
        verifier.load_state_dict(under(weights, "verifier"))
    elif run.recipe.pretrained:
        verifier.backbone.load_timm(_download(run.recipe.pretrained))
    return scanner, verifier


def _download(pretrained: str) -> Weights:
    repository, _, revision = pretrained.partition("@")
    try:
        path = huggingface_hub.hf_hub_download(
            repository, "model.safetensors", revision=revision or None
        )
    except (OSError, ValueError) as error:
        raise ModelError(f"{pretrained}: the backbone cannot be downloaded ({error})") from error
    return safetensors.torch.load_file(path)

"""Candidates are measured once, take by take, and kept in the run's folder."""

import io
import shutil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dronespot.core.atomic import write_atomically
from dronespot.core.errors import InputError
from dronespot.pipeline.detector import Detector
from dronespot.training.recipe import VideoRecipe
from dronespot.training.sources import open_sources
from dronespot.training.video.candidates import CLUTTER, SOUGHT, measure, takes

Table = NDArray[np.void]


def stored_candidates(folder: Path, recipe: VideoRecipe, model: Path) -> tuple[Table, Table]:
    """The rows and the takes. Whatever an earlier call has measured is not measured again."""
    whole = folder.with_suffix(".npz")
    if not whole.exists():
        detector, parts = Detector(model), []
        for number, take in enumerate(takes(recipe, open_sources(recipe))):
            parts.append(folder / f"{number}.npz")
            if not parts[-1].exists():
                _save(parts[-1], *measure(detector, take, number, recipe.seed))
        rows, summaries = (np.concatenate(t) for t in zip(*map(_load, parts), strict=True))
        if not {CLUTTER, SOUGHT} <= set(rows["truth"].tolist()):
            raise InputError(f"{recipe.data}: what is held out must show both drones and clutter")
        _save(whole, rows, summaries)
        shutil.rmtree(folder)
    return _load(whole)


def _save(path: Path, rows: Table, summaries: Table) -> None:
    content = io.BytesIO()
    np.savez(content, rows=rows, takes=summaries)
    write_atomically(path, content.getvalue())


def _load(path: Path) -> tuple[Table, Table]:
    with np.load(path) as arrays:
        return arrays["rows"], arrays["takes"]

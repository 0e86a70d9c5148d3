"""The released commits, taken from git's history, to write stored formats as users have them."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

RELEASES = {1: "e14c44e", 2: "7d6a5c9", 3: "61d430c"}
"""By the model format that each wrote."""


def unpack(commit, folder):
    """Gives the folder to import that commit's package from."""
    archive = folder / f"{commit}.zip"
    command = ["git", "archive", "-0", "-o", archive, commit, "src"]
    if subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True).returncode:
        pytest.skip(f"this checkout's history lacks {commit}")
    with zipfile.ZipFile(archive) as files:
        files.extractall(folder / commit)
    return folder / commit / "src"


def run_release(source, *arguments):
    command = [sys.executable, "-m", "dronespot", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(source)}
    subprocess.run(command, env=environment, check=True, timeout=900)

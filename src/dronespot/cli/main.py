"""The `dronespot` command: its verbs, and how errors become messages and exit statuses."""

import sys
import warnings
from importlib.metadata import version
from typing import Annotated

from typer import Exit, Option, Typer

from dronespot.cli.console import complain, say
from dronespot.cli.data import data
from dronespot.cli.detect import detect
from dronespot.cli.evaluate import evaluate
from dronespot.cli.export import export
from dronespot.cli.models import models
from dronespot.cli.train import train
from dronespot.cli.watch import watch
from dronespot.core.errors import DronespotError, UsageError

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for verb in (detect, watch, evaluate, train, export, models):
    app.command()(verb)
app.add_typer(data, name="data")


def _print_version(asked: bool) -> None:
    if asked:
        say(f"dronespot {version('dronespot')}")
        raise Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Find and track small drones in pictures and video."""


def main() -> None:
    # Pillow warns of odd metadata and of sizes under our own limit; neither needs the user.
    warnings.filterwarnings("ignore", module="PIL")
    try:
        app(prog_name="dronespot")
    except DronespotError as error:
        complain(error)
        sys.exit(2 if isinstance(error, UsageError) else 1)

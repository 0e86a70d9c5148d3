"""`dronespot export`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from dronespot.cli.console import extra, messages, printable, say


def export(run: Annotated[Path, Argument(help="A folder that `dronespot train` wrote.")]) -> None:
    with extra("train"):
        from dronespot.training.export import export as export_run
        from dronespot.training.run_folder import RunFolder

    path, errors, recalls, figures = export_run(RunFolder.open(run))
    for graph, error in errors.items():
        messages.print(f"{graph}: INT8 scores differ from float by {error:.1%}")
    for recall in recalls:
        messages.print(str(recall))
    for name, value in figures.items():
        messages.print(f"{name.replace('_', ' ')}: {value:.3f}")
    say(printable(path))

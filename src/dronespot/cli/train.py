"""`dronespot train`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from dronespot.cli.console import messages, printable, progress_bar, train_extra
from dronespot.core.errors import UsageError


def train(
    recipe: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE", help="A shipped recipe or a TOML file.", show_default="default"
        ),
    ] = None,
    data: Annotated[
        Path | None, Option(metavar="PATH", help="The folder that holds the recipe's datasets.")
    ] = None,
    start: Annotated[
        str | None, Option("--from", metavar="MODEL", help="Begin from this model's weights.")
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="The run's folder.")] = Path("runs/train"),
    resume: Annotated[bool, Option("--resume", help="Go on with the run in --out.")] = False,
) -> None:
    """Train a model from a recipe."""
    with train_extra():
        from dronespot.training import train as training
        from dronespot.training.recipe import load_recipe
        from dronespot.training.run_folder import RunFolder

    if resume:
        run = RunFolder.open(out)
        training.check_unchanged(run, load_recipe(recipe) if recipe else None, data, start)
    elif data is None:
        raise UsageError("--data is needed to start a run")
    else:
        run = training.start_run(load_recipe(recipe or "default"), data, out, start)

    messages.print(f"Reading the training data in {printable(run.inputs.data)}")
    with progress_bar() as bar:
        task = bar.add_task("preparing", total=None)

        def show(network: str, steps: int, done: int, loss: float) -> None:
            bar.update(task, description=f"{network}, loss {loss:.3f}", total=steps, completed=done)
            if done % getattr(run.recipe, network).steps_per_round == 0:
                messages.print(f"{network}: step {done} of {steps}, loss {loss:.3f}")

        training.train(run, show)
    messages.print(f"Trained. To make a model file: dronespot export {printable(out)}")

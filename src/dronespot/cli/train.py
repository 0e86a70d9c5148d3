"""`dronespot train`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from dronespot.cli import options
from dronespot.cli.console import extra, messages, progress_bar
from dronespot.cli.export import export
from dronespot.cli.labels import LabelOffset, offsets, show_warnings


def train(
    recipe: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="A shipped recipe or a TOML file.", show_default="adapt"),
    ] = None,
    data: Annotated[
        Path | None,
        Option(metavar="PATH", help="Labelled data, or the folder of the recipe's sets."),
    ] = None,
    negatives: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Footage with no drone in it. Repeatable.")
    ] = None,
    start: Annotated[
        str | None, Option("--from", metavar="MODEL", help="Begin from this model's weights.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Override a setting of the recipe. Repeatable."),
    ] = None,
    rename: options.Rename = None,
    label_offset: LabelOffset = None,
    out: Annotated[Path, Option(metavar="DIR", help="The run's folder.")] = Path("runs/train"),
    resume: Annotated[bool, Option("--resume", help="Go on with the run in --out.")] = False,
) -> None:
    with extra("train"):
        from dronespot.training.hardware import rank
        from dronespot.training.recipe_file import load_recipe, parse_value
        from dronespot.training.records import Listener
        from dronespot.training.run_folder import RunFolder
        from dronespot.training.sources import source_warnings
        from dronespot.training.train import train as train_run

    given: dict[str, Any] = {
        "data": data and str(data),
        "negatives": [str(path) for path in negatives or ()],
        "start": start,
        "rename": options.pairs(rename),
        "label_offsets": offsets(label_offset),
    }
    overrides = {key: value for key, value in given.items() if value}
    overrides |= {key: parse_value(text) for key, text in options.pairs(settings).items()}
    # A run that was killed while it read its data has left nothing, and simply starts again.
    if resume and (out.exists() or not overrides):
        run = RunFolder.open(out)
        run.require_settings(recipe, overrides)
    else:
        run = RunFolder.claim(out, load_recipe(recipe or "adapt", overrides))

    with progress_bar() as bar:
        tasks = {"": bar.add_task("reading the data", total=None)}
        if rank() == 0:
            show_warnings(list(source_warnings(run.recipe)))

        def stepped(network: str, done: int, steps: int, loss: float) -> None:
            if network not in tasks:  # a bar of its own, for its own estimate of the time left
                bar.remove_task(tasks.popitem()[1])
                tasks[network] = bar.add_task(network, total=steps, completed=done)
            bar.update(tasks[network], description=f"{network}, loss {loss:.3f}", completed=done)

        train_run(run, Listener(stepped, _round_ended))
    if rank() == 0:
        export(out)


def _round_ended(network: str, done: int, rounds: int, figures: dict[str, float]) -> None:
    values = ", ".join(f"{name} {value:.3f}" for name, value in figures.items())
    messages.print(f"{network}, round {done} of {rounds}: {values}")

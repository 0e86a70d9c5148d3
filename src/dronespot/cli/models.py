"""`dronespot models`"""

import json
from typing import Annotated

import msgspec
from typer import Option

from dronespot.cli.console import say
from dronespot.core.model_file import ModelFile, shipped_models


def models(
    as_json: Annotated[bool, Option("--json", help="Print the whole cards as JSON.")] = False,
) -> None:
    """List the shipped models, with their training data and credits."""
    cards = [ModelFile.open(name).card for name in shipped_models()]
    if as_json:
        say(json.dumps([msgspec.to_builtins(card) | {"trained": True} for card in cards], indent=2))
        return
    for card in cards:
        say(f"{card.name}: {card.parameters:,} parameters, {card.gflops} GFLOPs for a 1080p frame")
        say(f"  Trained for {card.training}. Credits:")
        for credit in card.credits:
            say(f"  - {credit.name}. {credit.by}. {credit.licence}.")

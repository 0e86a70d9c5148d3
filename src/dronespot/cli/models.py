"""`dronespot models`"""

import json
from importlib.util import find_spec

import msgspec

from dronespot.cli import options
from dronespot.cli.console import say, say_table
from dronespot.core.model_file import ModelFile, shipped_models


def models(as_json: options.AsJson = False) -> None:
    cards = [ModelFile.open(name).card for name in shipped_models()]
    rows = [msgspec.to_builtins(card) | {"trained": True} for card in cards]
    if find_spec("torch"):
        from dronespot.networks.table import model_sizes

        rows += [
            {"name": name, "parameters": parameters, "gflops": gflops, "trained": False}
            for name, (parameters, gflops) in model_sizes().items()
            if name not in shipped_models()
        ]
    if as_json:
        say(json.dumps(rows, indent=2))
        return

    table = [
        (r["name"], f"{r['parameters']:,}", f"{r['gflops']:.2f}", "yes" if r["trained"] else "no")
        for r in rows
    ]
    say_table([("Model", "Parameters", "GFLOPs", "Trained"), *table])
    say("GFLOPs are for 1920x1080 where a model sees full-size frames, and else for 640x640.")
    for card in cards:
        say(f"{card.name} was trained for {card.training}:")
        for credit in card.credits:
            say(f"- {credit.name}. {credit.by}. {credit.licence}.")

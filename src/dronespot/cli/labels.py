"""What the verbs that read labels share."""

from collections.abc import Sequence
from typing import Annotated

from typer import Option

from dronespot.cli.console import messages, printable
from dronespot.core.errors import UsageError
from dronespot.datasets.dataset import Problem

_SHOWN_WARNINGS = 10

LabelOffset = Annotated[
    list[str] | None,
    Option(
        metavar="[FILE=]N",
        help="Add N to the frame numbers of a video's labels, or of every video's. Repeatable.",
    ),
]


def offsets(values: list[str] | None) -> dict[str, int]:
    parts = [value.rpartition("=") for value in values or ()]
    try:
        return {file or "*": int(number) for file, _, number in parts}
    except ValueError:
        raise UsageError("--label-offset takes a whole number, as in -2 or clip.txt=-2") from None


def show_warnings(warnings: Sequence[Problem]) -> None:
    for warning in warnings[:_SHOWN_WARNINGS]:
        messages.print(f"warning: {printable(warning)}")
    if more := len(warnings[_SHOWN_WARNINGS:]):
        messages.print(f"and {more} more warnings, which `dronespot data check` lists")

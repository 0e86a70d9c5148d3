"""What a run leaves for people: its history, curves, and a picture of an augmented batch."""

import csv
import io
from collections.abc import Callable
from dataclasses import dataclass

from dronespot.core.atomic import write_atomically
from dronespot.datasets.classes import OTHER
from dronespot.evaluation.chart import line_chart
from dronespot.media.sheets import as_jpeg, contact_sheet, with_boxes
from dronespot.training.checkpoint import Round
from dronespot.training.hardware import rank
from dronespot.training.run_folder import RunFolder
from dronespot.training.task import FITNESS, Batch

_SHOWN_SAMPLES = 32


@dataclass(frozen=True)
class Listener:
    """What a caller of `train` is told. Each gets the network's name first."""

    stepped: Callable[[str, int, int, float], None] = lambda *_: None
    """The steps done, the steps in all, and the recent loss."""
    round_ended: Callable[[str, int, int, dict[str, float]], None] = lambda *_: None
    """The rounds done, the rounds in all, and the last one's figures."""


@dataclass(frozen=True)
class Records:
    run: RunFolder
    network: str
    listener: Listener

    def stepped(self, done: int, steps: int, loss: float, batch: Batch) -> None:
        if rank() > 0:
            return
        if done == 1:
            samples = zip(batch["pixels"].numpy(), batch["objects"].numpy(), strict=True)
            tiles = [with_boxes(pixels, rows[rows[:, 0] != OTHER, 1:]) for pixels, rows in samples]
            self._write("batch.jpg", as_jpeg(contact_sheet(tiles[:_SHOWN_SAMPLES])))
        self.listener.stepped(self.network, done, steps, loss)

    def round_ended(self, history: list[Round], rounds: int) -> None:
        if rank() > 0:
            return
        rows = [{"loss": past.loss} | past.figures for past in history]
        names = [name for name in rows[0] if name != FITNESS]
        table = io.StringIO()
        writer = csv.writer(table)
        writer.writerow(["round", "seconds", *names])
        for number, (past, row) in enumerate(zip(history, rows, strict=True), 1):
            writer.writerow([number, round(past.seconds), *(round(row[name], 5) for name in names)])
        self._write("history.csv", table.getvalue().encode())

        lines = {name: [(n, row[name]) for n, row in enumerate(rows, 1)] for name in names}
        self._write("curves.svg", line_chart(lines, "Round", "").encode())
        self.listener.round_ended(self.network, len(rows), rounds, {n: rows[-1][n] for n in names})

    def _write(self, name: str, content: bytes) -> None:
        write_atomically(self.run.path / f"{self.network}-{name}", content)

"""A text output that always ends on a whole line."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from dronespot.core.atomic import writing

STANDARD_OUTPUT = "-"


class LineFile:
    """Writes through at once, and takes back what a full disk cut short."""

    def __init__(self, target: str | Path) -> None:
        self._piped = target == STANDARD_OUTPUT
        self._name = "standard output" if self._piped else target
        self._whole_bytes = 0
        with writing(self._name):
            if not self._piped:
                Path(target).parent.mkdir(parents=True, exist_ok=True)
            where = sys.stdout.fileno() if self._piped else target
            self._file = open(where, "wb", 0, closefd=not self._piped)  # noqa: SIM115

    def write(self, lines: str) -> None:
        content = rest = lines.encode(errors="backslashreplace")
        with writing(self._name):
            try:
                while rest:
                    rest = rest[os.write(self._file.fileno(), rest) :]
            except OSError:
                if not self._piped:
                    with suppress(OSError):  # a named pipe cannot be cut
                        self._file.truncate(self._whole_bytes)
                raise
        self._whole_bytes += len(content)

    def close(self) -> None:
        self._file.close()

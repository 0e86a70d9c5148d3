"""Results as JSON Lines."""

import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dronespot.core.errors import OutputError, UsageError, cause
from dronespot.pipeline.result import Result
from dronespot.pipeline.sources import MEDIA_SUFFIXES, Source

STANDARD_OUTPUT = "-"


class JsonlWriter:
    """Writes each line through at once, and takes back one that a full disk cut short."""

    def __init__(self, target: str, sources: Iterable[Source]) -> None:
        piped = target == STANDARD_OUTPUT
        self._name = "standard output" if piped else target
        self._whole_bytes = None if piped else 0
        try:
            if not piped:
                _refuse_to_overwrite(Path(target), sources)
                Path(target).parent.mkdir(parents=True, exist_ok=True)
            where = sys.stdout.fileno() if piped else target
            self._file = open(where, "wb", buffering=0, closefd=not piped)  # noqa: SIM115
        except OSError as error:
            raise OutputError(f"{self._name}: {cause(error)}") from error

    def write(self, result: Result) -> None:
        line = rest = json.dumps(result.as_dict()).encode() + b"\n"
        try:
            while rest:
                rest = rest[os.write(self._file.fileno(), rest) :]
        except OSError as error:
            if self._whole_bytes is not None:
                with suppress(OSError):  # a named pipe cannot be cut
                    self._file.truncate(self._whole_bytes)
            raise OutputError(f"{self._name}: {cause(error)}") from error
        if self._whole_bytes is not None:
            self._whole_bytes += len(line)

    def close(self) -> None:
        self._file.close()


def _refuse_to_overwrite(target: Path, sources: Iterable[Source]) -> None:
    if not target.is_file():
        return
    is_input = any(Path(s.path).exists() and target.samefile(s.path) for s in sources)
    if is_input or target.suffix.lower() in MEDIA_SUFFIXES:
        raise UsageError(f"{target}: the results would overwrite this picture or video")

"""Writing a file so that a kill or a full disk leaves the old one or the new one, never half."""

import os
from pathlib import Path

from dronespot.core.errors import OutputError, cause


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"{path}: {cause(error)}") from error

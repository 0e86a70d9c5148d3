"""Reading a text file that a person wrote."""

from pathlib import Path

from dronespot.core.errors import InputError, cause
from dronespot.core.regular_file import refuse_special

MAX_TEXT_BYTES = 2**30


def within_limit(path: Path) -> Path:
    refuse_special(path)
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path}: over the limit of {MAX_TEXT_BYTES >> 30} GiB")
    return path


def read_text(path: Path) -> str:
    try:
        text = within_limit(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    except OSError as error:
        raise InputError(f"{path}: {cause(error)}") from error
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8")
    return text

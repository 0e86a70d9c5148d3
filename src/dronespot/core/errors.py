"""Errors whose message is meant for the user, with no traceback."""


class DronespotError(Exception):
    """The base of every error that dronespot raises on purpose."""


class InputError(DronespotError, ValueError):
    """A picture, video or label file cannot be used."""


class OutputError(DronespotError):
    """A result cannot be written."""


class ModelError(DronespotError):
    """A model cannot be loaded, trained or exported."""


class UsageError(DronespotError, ValueError):
    """The call itself is wrong: an unknown name, a bad setting, a forbidden path."""


def cause(error: BaseException) -> str:
    """A library's error in words, without the error number and path that it repeats."""
    if isinstance(error, MemoryError):
        return "not enough memory"
    return getattr(error, "strerror", None) or str(error) or type(error).__name__

"""Waiting longer after each failure."""


def backoff(failures: int, first: float, longest: float) -> float:
    """Seconds to wait after this many failures in a row."""
    return min(first * 2.0 ** min(failures - 1, 30), longest)

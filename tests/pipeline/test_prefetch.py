import threading

import pytest

from dronespot.pipeline.prefetch import prefetch


def test_an_error_comes_after_the_items_before_it():
    def items():
        yield from "abc"
        raise OSError

    seen = []
    with pytest.raises(OSError):  # noqa: PT011
        seen.extend(prefetch(items()))
    assert seen == ["a", "b", "c"]


def test_closing_early_stops_the_thread_and_reads_little_ahead():
    items, threads = iter(range(1, 1000)), threading.active_count()
    ahead = prefetch(items, depth=2)
    assert next(ahead) == 1
    ahead.close()
    assert threading.active_count() == threads
    assert next(items) <= 4

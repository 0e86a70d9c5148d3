from contextlib import ExitStack, closing

import pytest

from tests.helpers import flight, sky, write_video
from tests.live.servers import Site, Watcher
from tests.live.stubs import Clock, Running, Simulation


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def closed(cleanup):
    """Gives back what it is given, and closes it after the test."""
    return lambda thing: cleanup.enter_context(closing(thing))


@pytest.fixture
def watch(tmp_path, closed):
    """Starts the command, with the real model."""
    return lambda *arguments, **options: closed(
        Watcher(tmp_path / "watcher", *arguments, **options)
    )


@pytest.fixture
def start(tmp_path, closed):
    """Starts a watch in this process, which takes whatever is dark for a drone."""
    return lambda *cameras, folder="data", **more: closed(
        Running(tmp_path / folder, *cameras, **more)
    )


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


@pytest.fixture
def simulate(tmp_path, closed, clock, monkeypatch):
    return lambda **events: closed(Simulation(tmp_path / "data", clock, monkeypatch, **events))


@pytest.fixture
def site(closed):
    return lambda *arguments, **options: closed(Site(*arguments, **options))


@pytest.fixture(scope="session")
def visit(tmp_path_factory):
    """A file of a second of empty sky, and then a drone for three."""
    frames = [sky(drones=[])[0]] * 25 + flight(38) + flight(38)[::-1]
    return write_video(tmp_path_factory.mktemp("visit") / "visit.mp4", frames)

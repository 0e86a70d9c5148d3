from contextlib import ExitStack, closing

import pytest

from tests.helpers import flight, sky, write_video
from tests.live.servers import Site, Watcher


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def watch(tmp_path, cleanup):
    def start(*arguments, config="", name="watcher"):
        return cleanup.enter_context(closing(Watcher(tmp_path / name, *arguments, config=config)))

    return start


@pytest.fixture(scope="session")
def visit(tmp_path_factory):
    """A file of two seconds of empty sky, and then a drone for four."""
    frames = [sky(drones=[])[0]] * 50 + flight(50) + flight(50)[::-1]
    return write_video(tmp_path_factory.mktemp("visit") / "visit.mp4", frames)


@pytest.fixture
def site(cleanup):
    return lambda *arguments, **options: cleanup.enter_context(closing(Site(*arguments, **options)))

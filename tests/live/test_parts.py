import sqlite3
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from dronespot import Detections, UsageError
from dronespot.live.cameras.clock import StreamClock
from dronespot.live.cameras.picture_health import PictureHealth
from dronespot.live.config import load_config
from dronespot.live.store import Event, Store
from dronespot.live.visits import Visits
from dronespot.media.resample import Pyramid
from tests.helpers import flight, sky


def tracked(score, track=1):
    return replace(Detections.of([[0, 0, 9, 9]], [score]), tracks=np.array([track]))


def changes(frames, rate=10, **options):
    visits = Visits(threshold=0.5, gap=10)
    every = [visits.update(found, index / rate, **options) for index, found in enumerate(frames)]
    return [change for change in every if change in ("began", "ended")]


NOTHING = tracked(0)[:0]


def test_a_visit_is_one_event_even_where_its_track_breaks():
    frames = [tracked(0.9)] * 20 + [NOTHING] * 50 + [tracked(0.9, 2)] * 20 + [NOTHING] * 110
    assert changes(frames) == ["began", "ended"]


def test_an_hour_of_hovering_is_one_event():
    assert changes([tracked(0.7)] * 3600, rate=1) == ["began"]


@pytest.mark.parametrize(
    "frames",
    [[tracked(0.55)] * 10, [tracked(0.9, n) for n in range(1, 99)], [tracked(0.9, 0)] * 99],
    ids=["a weak track", "many glimpses", "never confirmed"],
)
def test_an_event_needs_more_than_a_track(frames):
    assert changes(frames) == []


def test_no_event_begins_while_a_new_view_settles():
    health, night = PictureHealth(), Pyramid(sky()[0] // 3)
    for index, frame in enumerate([Pyramid(sky()[0])] * 2 + [night]):
        health.update(frame, index)
        assert health.is_settling(index) == (frame is night)
    assert not health.is_settling(5)
    assert changes([tracked(0.9)] * 99, may_begin=False) == []


@pytest.mark.parametrize(
    ("frames", "fault"),
    [
        (flight(30), ""),
        (flight(1) * 30, "the picture is frozen"),
        (
            np.random.default_rng(0).integers(4, 7, (30, 240, 320, 3), np.uint8),
            "the picture is blank",
        ),
    ],
)
def test_a_frozen_or_covered_picture_is_a_fault(frames, fault):
    health = PictureHealth()
    for second, pixels in enumerate(frames):
        health.update(Pyramid(pixels), second)
    assert health.fault == fault


def test_the_clock_keeps_a_streams_spacing_and_survives_its_reset():
    clock = StreamClock()
    arrivals = [(500.0, 10.0), (500.1, 10.3), (500.2, 10.3), (0.0, 10.4), (0.1, 10.5), (None, 10.7)]
    assert [clock.time(*a) for a in arrivals] == pytest.approx([10, 10.1, 10.2, 10.4, 10.5, 10.7])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('host = "0.0.0.0"', "needs a password"),
        ("[events]\nkeep_dayz = 3", "did you mean `keep_days`"),
        ('cameras = [{url = "a", name = "Camera2"}]', "same name"),
    ],
)
def test_a_wrong_configuration_is_refused(tmp_path, text, message):
    (tmp_path / "watch.toml").write_text(text)
    with pytest.raises(UsageError, match=message):
        load_config(tmp_path / "watch.toml", ["b.mp4"])


def test_pruning_takes_old_and_surplus_events_and_no_file_of_the_users(tmp_path):
    with closing(Store(tmp_path)) as store:
        ages = {"ancient": 40, "lasting": 35, "old": 2, "newer": 1, "newest": 0}
        for name, days in ages.items():
            start = time.time() - days * 86400
            store.save(Event(name, "cam", start, start, None if name == "lasting" else start), None)
            store.clip(name).write_bytes(bytes(1000))
        (tmp_path / "events/holiday.mp4").write_bytes(bytes(9000))
        store.prune(days=30, gigabytes=2500e-9)
        assert [event.id for event in store.events()] == ["newest", "newer", "lasting"]
    left = {path.stem for path in (tmp_path / "events").iterdir()}
    assert left == {"newest", "newer", "lasting", "holiday"}


def test_a_store_in_use_or_of_a_newer_version_is_refused(tmp_path):
    with closing(Store(tmp_path)), pytest.raises(UsageError, match="--data-dir of its own"):
        Store(tmp_path)
    with closing(sqlite3.connect(tmp_path / "events.sqlite")) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(UsageError, match="newer dronespot"):
        Store(tmp_path)

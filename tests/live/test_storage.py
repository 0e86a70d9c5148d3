import os
import shutil
import sqlite3
import tarfile
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from dronespot import UsageError
from dronespot.datasets.recognise import open_dataset, open_unlabelled
from dronespot.live.storage.database import VERSION
from dronespot.live.storage.store import Event, Store
from tests.live.stubs import full_disk

DAY = 86_400
DRONE = {1: [10, 12, 30, 24]}


def fill(folder, ages, size=1000):
    """An ended event with a clip and a snapshot for each age in days. It gives their ids."""
    events = [Event.begin("cam") for _ in ages]
    with closing(Store(folder)) as store:
        for event, days in zip(events, ages, strict=True):
            event.start = event.last_seen = event.end = time.time() - days * DAY
            store.save(event)
            for file in (store.files.clip(event.id), store.files.snapshot(event.id)):
                file.write_bytes(bytes(size))
                os.utime(file, (event.end, event.end))
    return [event.id for event in events]


def ids(site):
    return [event.id for event in site.watch.store.events()]


def test_a_store_of_version_1_opens_whole(tmp_path, clock, simulate):
    """The first release wrote it. It was muted, and killed in a visit with its webhook down."""
    with tarfile.open(Path(__file__).parent / "stores/version-1.tar.gz") as archive:
        for folder in ("data", "original"):
            archive.extractall(tmp_path / folder, filter="data")
    with closing(sqlite3.connect(tmp_path / "original/events.sqlite")) as db:
        assert list(db.execute("PRAGMA user_version")) == [(1,)]
        settings = dict(db.execute("SELECT * FROM settings"))
        rows = list(db.execute("SELECT id, camera, start, score FROM events ORDER BY start DESC"))
    clock.epoch = min(time.time(), settings["muted_until"] - 30)

    site = simulate()
    site.run(1)

    store = site.watch.store
    assert [(e.id, e.camera, e.start, e.score) for e in store.events()] == rows
    assert [e.verdict for e in store.events()] == ["unreviewed", "unreviewed", "not-a-drone"]
    assert [m["event"]["id"] for m in site.messages("end")] == [rows[0][0]]
    assert [m["type"] for _, m in store.queued("webhook")] == ["online", *["new", "end"] * 2, "new"]
    assert store.instance == settings["instance"]
    assert store.setting("mute")[1] == pytest.approx(settings["muted_until"], abs=0.01)
    for file in (tmp_path / "original").glob("*/*"):
        assert file.read_bytes() == (store.folder / file.parent.name / file.name).read_bytes()
    site.watch.judge(store.events()[-1], "drone")
    assert not list((store.folder / "negatives").iterdir())


def test_a_store_in_use_or_of_a_newer_version_is_refused(tmp_path):
    with closing(Store(tmp_path)), pytest.raises(UsageError, match="--data-dir of its own"):
        Store(tmp_path)
    with closing(sqlite3.connect(tmp_path / "events.sqlite")) as db:
        db.execute(f"PRAGMA user_version = {VERSION + 1}")
    with pytest.raises(UsageError, match="newer dronespot"):
        Store(tmp_path)


@pytest.mark.parametrize("kept", [0, 8192], ids=["its header", "its rows"])
def test_a_damaged_store_is_set_aside_and_silences_nothing(tmp_path, simulate, kept):
    fill(tmp_path / "data", [1])
    file = tmp_path / "data/events.sqlite"
    file.write_bytes(file.read_bytes()[:kept] + b"\xff" * (file.stat().st_size - kept))

    site = simulate()
    site.boxes = DRONE
    site.run(7)

    assert site.messages("new")[0]["event"]["id"] in ids(site)
    assert "damaged" in site.messages("fault")[0]["fault"]
    [aside] = tmp_path.glob("data/damaged-*.sqlite")
    aside.unlink()
    site.run(1)
    assert site.faults() == ""


def test_a_folder_that_is_removed_is_made_again(tmp_path, simulate):
    old, site = fill(tmp_path / "data", [1]), simulate()
    shutil.rmtree(tmp_path / "data")
    site.run(1)
    site.close()
    assert ids(simulate()) == old


def test_it_starts_on_a_full_disk_and_finds_its_events_again(tmp_path, simulate):
    old = fill(tmp_path / "data", [1])
    with full_disk():
        site = simulate()
        site.boxes = DRONE
        site.run(3)
        assert "cannot be stored" in site.faults()
    site.run(1)
    assert ids(site) == [site.messages("new")[0]["event"]["id"], *old]
    assert site.faults() == ""


@pytest.mark.parametrize(("limits", "kept"), [({}, 3), ({"keep_gigabytes": 4500e-9}, 2)])
def test_pruning_takes_old_and_surplus_events_and_no_file_of_the_users(
    tmp_path, simulate, limits, kept
):
    events = fill(tmp_path / "data", [0, 1, 2, 40])[:kept]
    (tmp_path / "data/events/holiday.mp4").write_bytes(bytes(9000))
    assert ids(simulate(**limits)) == events
    assert {path.stem for path in tmp_path.glob("data/events/*")} == {*events, "holiday"}


@pytest.mark.parametrize(("room", "clips", "events"), [(5600, 2, 3), (2600, 0, 2), (400, 0, 1)])
def test_free_space_is_made_of_the_oldest_clips_first(
    tmp_path, simulate, monkeypatch, room, clips, events
):
    def usage(_):
        used = sum(file.stat().st_size for file in tmp_path.glob("data/events/*"))
        return SimpleNamespace(total=10_000, free=room - used)  # of which 500 are to stay free

    old = fill(tmp_path / "data", [1, 2, 3])
    monkeypatch.setattr(shutil, "disk_usage", usage)
    assert ids(simulate()) == old[:events]
    assert {path.stem for path in tmp_path.glob("data/events/*.mp4")} == set(old[:clips])


def test_a_program_that_takes_all_free_space_costs_no_recent_event(tmp_path, simulate, monkeypatch):
    old, frees = fill(tmp_path / "data", [1, 2, 3], size=150), iter([400] * 9)
    monkeypatch.setattr(
        shutil, "disk_usage", lambda _: SimpleNamespace(total=10_000, free=next(frees, 0))
    )
    assert ids(simulate()) == old


def test_a_clock_that_is_a_year_ahead_deletes_nothing(tmp_path, clock, simulate):
    old = fill(tmp_path / "data", [1, 20])
    clock.epoch += 365 * DAY
    for _ in range(2):
        site = simulate()
        site.boxes = DRONE
        site.run(7)
        assert ids(site)[-2:] == old
        assert "the clock is 366 days ahead" in site.messages("fault")[0]["fault"]
        site.close()


def test_after_a_long_pause_events_age_out_as_it_runs(tmp_path, clock, simulate):
    fill(tmp_path / "data", [1])
    clock.epoch += 365 * DAY
    site = simulate()
    clock.now += 31 * DAY
    site.run(1)
    assert ids(site) == []


def test_a_pause_is_an_outage_and_an_old_mute_stays_over(clock, simulate):
    site = simulate()
    site.watch.mute.set(60)
    site.close()
    clock.now += 600
    site = simulate()
    [pause] = site.watch.store.outages()
    assert (round(pause.end - pause.start), pause.fault) == (600, "dronespot was not running")
    clock.epoch -= 365 * DAY
    assert site.watch.mute.until == 0


def test_verdicts_become_training_data_and_can_be_taken_back(tmp_path, simulate):
    site, folder = simulate(), tmp_path / "data"
    site.boxes = DRONE
    site.run(4)
    [event] = site.watch.store.events()

    site.watch.judge(event, "drone")
    dataset = open_dataset(folder / "drones")
    assert (len(dataset.items), dataset.problems) == (3, [])
    assert {label.name for item in dataset.items for label in item.labels} == {"drone"}
    row = next(folder.glob("drones/*.txt")).read_text().split()
    assert [48 * float(value) for value in row] == pytest.approx([0, 20, 18, 20, 12], abs=0.01)

    site.watch.judge(event, "not-a-drone")
    assert len(open_unlabelled(folder / "negatives").items) == 3
    site.watch.judge(event, "unreviewed")
    assert not [*folder.glob("drones/*-*"), *folder.glob("negatives/*")]


def test_a_crop_that_shows_a_second_object_is_no_negative(tmp_path, simulate):
    site = simulate()
    site.boxes = DRONE | {2: [32, 30, 44, 40]}
    site.run(3)
    site.watch.judge(site.watch.store.events()[0], "not-a-drone")
    assert not list(tmp_path.glob("data/negatives/*"))

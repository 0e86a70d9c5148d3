import os
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from dronespot.core.atomic import building_folder, write_atomically
from dronespot.core.errors import OutputError


@pytest.mark.parametrize("names", ["abcd", "aaaa"])
def test_threads_that_write_at_once_do_not_mix_their_files(tmp_path, monkeypatch, names):
    all_written = Barrier(len(names), timeout=60)
    monkeypatch.setattr(os, "fsync", lambda _: all_written.wait())
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: write_atomically(tmp_path / name, name.encode()), names))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {n: n for n in names}


def test_two_folders_can_be_built_side_by_side(tmp_path):
    with building_folder(tmp_path / "a") as a, building_folder(tmp_path / "b"):
        (a / "file").touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a", "b", "file"]


def test_a_link_is_written_through_and_a_pipe_is_not_replaced(tmp_path):
    (tmp_path / "link").symlink_to("file")
    write_atomically(tmp_path / "link", b"new")
    assert (tmp_path / "file").read_bytes() == b"new"
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OutputError, match="pipe: not a file"):
        write_atomically(tmp_path / "pipe", b"new")

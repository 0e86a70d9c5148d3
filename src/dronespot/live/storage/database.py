"""SQLite in a file or, for as long as the file cannot be written, in memory."""

import os
import sqlite3
import threading
import time
from contextlib import suppress
from pathlib import Path

from dronespot.core.errors import UsageError, cause

_MIGRATIONS = (
    """
    CREATE TABLE events (
        id TEXT PRIMARY KEY, camera TEXT, start REAL, last_seen REAL, "end" REAL, score REAL,
        drones INTEGER, announced INTEGER, dismissed INTEGER DEFAULT 0, bytes INTEGER DEFAULT 0
    );
    CREATE INDEX events_by_start ON events (start);
    CREATE TABLE outbox (
        number INTEGER PRIMARY KEY AUTOINCREMENT, sink TEXT, time REAL, message TEXT
    );
    CREATE INDEX outbox_by_sink ON outbox (sink, number);
    CREATE TABLE settings (key TEXT PRIMARY KEY, value);
    """,
    """
    ALTER TABLE events ADD confirmed INTEGER DEFAULT 0;
    CREATE TABLE outages (id TEXT PRIMARY KEY, camera TEXT, start REAL, "end" REAL, fault TEXT);
    CREATE INDEX outages_by_start ON outages (start);
    UPDATE settings SET value = json_quote(value) WHERE key = 'instance';
    UPDATE settings SET key = 'mute',
        value = json_array(min(value, CAST(strftime('%s') AS REAL)), value)
        WHERE key = 'muted_until';
    """,
)
VERSION = len(_MIGRATIONS)
_TABLES = ("settings", "outbox", "outages", "events")


class Database:
    """Safe to use from any thread. One process at a time can hold a file."""

    def __init__(self, file: Path) -> None:
        self.failure = ""
        """Why the rows are only in memory."""
        self.set_aside: Path | None = None
        """Where the file went when it was found damaged."""
        self._file, self._lock = file, threading.RLock()
        self._disk: sqlite3.Connection | None = None
        self._memory: sqlite3.Connection | None = _open(":memory:")
        self._deletions: list[tuple[str, tuple[object, ...]]] = []  # that the file has yet to see
        self.recover()
        if self.set_aside:
            self.recover()

    def close(self) -> None:
        with self._lock:
            with suppress(UsageError):
                self.recover()
            self._close_file()
            self._memory = _open(":memory:")  # for a thread that is still under way

    def execute(self, statement: str, *values: object) -> list[sqlite3.Row]:
        with self._lock:
            if self._disk and not self._memory:
                try:
                    with self._disk:
                        return self._disk.execute(statement, values).fetchall()
                except sqlite3.DatabaseError as error:
                    self._fall_back(error)
            assert self._memory
            if statement.startswith("DELETE"):
                self._deletions.append((statement, values))
            with self._memory:
                return self._memory.execute(statement, values).fetchall()

    def recover(self) -> None:
        """Goes back to the file, if that can be written again."""
        with self._lock:
            if self._disk and not os.path.exists(self._file):  # noqa: PTH110 - it never raises
                self._fall_back(FileNotFoundError("it was removed"))
                self._close_file()
            if not self._memory:
                return
            try:
                self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
                disk = self._disk = self._disk or _open(self._file)
                with disk:
                    for deletion in self._deletions:
                        disk.execute(*deletion)
                    for table in _TABLES:
                        _copy(table, self._memory, disk)
            except (sqlite3.DatabaseError, OSError) as error:
                self._fall_back(error)
            else:
                self._memory.close()
                self._memory, self._deletions, self.failure = None, [], ""

    def _fall_back(self, error: Exception) -> None:
        self.failure = cause(error)
        if self._disk and not self._memory:
            self._memory = _open(":memory:")
            for table in _TABLES:
                with self._memory, suppress(sqlite3.DatabaseError):  # the rows so far are kept
                    _copy(table, self._disk, self._memory)
        if type(error) is sqlite3.DatabaseError:  # its subclasses are no damage
            self._set_aside()

    def _set_aside(self) -> None:
        self._close_file()
        aside = self._file.with_stem(f"damaged-{time.strftime('%Y%m%d-%H%M%S')}")
        with suppress(OSError):
            self.set_aside = self._file.rename(aside)
            Path(f"{self._file}-wal").rename(f"{aside}-wal")

    def _close_file(self) -> None:
        disk, self._disk = self._disk, None
        if disk:
            disk.close()


def _open(file: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(file, timeout=1, check_same_thread=False)
    try:
        db.row_factory = sqlite3.Row
        db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
        [(version,)] = db.execute("PRAGMA user_version")
        if version > VERSION:
            raise UsageError(f"{file}: written by a newer dronespot; upgrade to open it")
        db.execute("PRAGMA journal_mode = WAL").fetchall()
        for number, migration in enumerate(_MIGRATIONS[version:], version + 1):
            db.executescript(f"BEGIN; {migration} PRAGMA user_version = {number}; COMMIT;")
    except Exception as error:
        db.close()
        if "locked" in str(error) and isinstance(error, sqlite3.OperationalError):
            advice = "each running `watch` needs a --data-dir of its own"
            raise UsageError(f"{file}: {error}; {advice}") from error
        raise
    return db


def _copy(table: str, source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    rows = source.execute(f"SELECT * FROM {table}")
    marks = ", ".join("?" * len(rows.description))
    target.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({marks})", rows)

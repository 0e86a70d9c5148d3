"""Events, their files, and the messages that wait to be sent: all that survives a restart."""

import json
import sqlite3
import threading
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import msgspec

from dronespot.core.atomic import write_atomically, writing
from dronespot.core.errors import OutputError, UsageError

SCHEMA_VERSION = 1
MAX_CROPS = 8

Message = dict[str, Any]

_SCHEMA = f"""
BEGIN;
CREATE TABLE events (
    id TEXT PRIMARY KEY, camera TEXT, start REAL, last_seen REAL, "end" REAL, score REAL,
    drones INTEGER, announced INTEGER, dismissed INTEGER DEFAULT 0, bytes INTEGER DEFAULT 0
);
CREATE INDEX events_by_start ON events (start);
CREATE TABLE outbox (number INTEGER PRIMARY KEY AUTOINCREMENT, sink TEXT, time REAL, message TEXT);
CREATE INDEX outbox_by_sink ON outbox (sink, number);
CREATE TABLE settings (key TEXT PRIMARY KEY, value);
INSERT INTO settings VALUES ('instance', lower(hex(randomblob(4)))), ('muted_until', 0);
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""
_FIELDS = 'id, camera, start, last_seen, "end", score, drones, announced, dismissed'


@dataclass
class Event:
    """Times are Unix seconds. `end` is None while the visit lasts."""

    id: str
    camera: str
    start: float
    last_seen: float
    end: float | None = None
    score: float = 0.0
    drones: int = 0
    announced: bool = True
    dismissed: bool = False

    @classmethod
    def begin(cls, camera: str, announced: bool) -> "Event":
        now = time.time()
        return cls(uuid.uuid4().hex, camera, now, now, announced=announced)


class Store:
    """Safe to use from any thread. One process at a time can hold a data folder."""

    def __init__(self, folder: Path, sinks: Iterable[str] = ()) -> None:
        self.folder, self._sinks = folder, list(sinks)
        self._lock = threading.RLock()
        self._file = folder / "events.sqlite"
        with writing(folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (folder / "events").mkdir(exist_ok=True)
        try:
            self._db = sqlite3.connect(self._file, timeout=1, check_same_thread=False)
            self._db.row_factory = sqlite3.Row
            self._db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
            [(version,)] = self._db.execute("PRAGMA user_version")
            if version > SCHEMA_VERSION:
                raise UsageError(f"{self._file}: written by a newer dronespot; upgrade to open it")
            self._db.executescript("PRAGMA journal_mode = WAL;" + ("" if version else _SCHEMA))
        except sqlite3.Error as error:
            advice = "each running `watch` needs a --data-dir of its own"
            raise UsageError(f"{self._file}: {error}; {advice}") from error

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def setting(self, key: str) -> Any:
        with self._transaction() as db:
            return db.execute("SELECT value FROM settings WHERE key = ?", [key]).fetchone()[0]

    def mute(self, seconds: float) -> None:
        with self._transaction() as db:
            db.execute(
                "UPDATE settings SET value = ? WHERE key = 'muted_until'", [time.time() + seconds]
            )

    @property
    def is_muted(self) -> bool:
        return bool(time.time() < self.setting("muted_until"))

    def save(self, event: Event, news: str | None) -> None:
        """The event and a message of the type `news` about it are stored together or not at all."""
        with self._transaction() as db:
            db.execute(
                f"INSERT INTO events ({_FIELDS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
                ' ON CONFLICT (id) DO UPDATE SET (last_seen, "end", score, drones) ='
                ' (excluded.last_seen, excluded."end", excluded.score, excluded.drones)',
                list(asdict(event).values()),
            )
            if news and event.announced:
                self._queue(db, {"type": news, "camera": event.camera, "event": asdict(event)})

    def announce(self, message: Message) -> None:
        with self._transaction() as db:
            self._queue(db, message)

    def events(self, limit: int = 100, before: float = float("inf")) -> list[Event]:
        """Newest first."""
        return self._select("start < ? ORDER BY start DESC LIMIT ?", before, limit)

    def event(self, identifier: str) -> Event | None:
        return next(iter(self._select("id = ?", identifier)), None)

    def end_interrupted(self) -> None:
        """Events that a kill left open end when their drone was last seen."""
        for event in self._select('"end" IS NULL'):
            event.end = event.last_seen
            self.save(event, "end")

    def snapshot(self, identifier: str) -> Path:
        return self.folder / "events" / f"{identifier}.jpg"

    def clip(self, identifier: str) -> Path:
        return self.folder / "events" / f"{identifier}.mp4"

    def crops(self, identifier: str) -> list[Path]:
        return [self.folder / "events" / f"{identifier}-{n}.png" for n in range(MAX_CROPS)]

    def dismiss(self, identifier: str) -> None:
        """It was no drone. Its crops are kept for `train --negatives`, and never pruned."""
        for crop in filter(Path.exists, self.crops(identifier)):
            write_atomically(self.folder / "negatives" / crop.name, crop.read_bytes())
        with self._transaction() as db:
            db.execute("UPDATE events SET dismissed = 1 WHERE id = ?", [identifier])

    def oldest_message(self, sink: str) -> tuple[int, Message] | None:
        with self._transaction() as db:
            query = "SELECT number, message FROM outbox WHERE sink = ? ORDER BY number LIMIT 1"
            row = db.execute(query, [sink]).fetchone()
        return (row[0], json.loads(row[1])) if row else None

    def delivered(self, number: int) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM outbox WHERE number = ?", [number])

    def prune(self, days: float, gigabytes: float) -> None:
        """Remove ended events that are too old, and the oldest until the rest fit."""
        now = time.time()
        with self._transaction() as db:
            growing = db.execute(
                'SELECT id FROM events WHERE "end" IS NULL OR "end" > ? OR bytes = 0', [now - 3600]
            )
            sizes = [
                (1 + sum(f.stat().st_size for f in self._files(i) if f.exists()), i)
                for (i,) in growing
            ]
            db.executemany("UPDATE events SET bytes = ? WHERE id = ?", sizes)
            doomed = db.execute(
                'SELECT id FROM (SELECT id, "end", sum(bytes) OVER (ORDER BY start DESC) AS total'
                ' FROM events) WHERE "end" < ? OR ("end" IS NOT NULL AND total > ?)',
                [now - days * 86400, gigabytes * 1e9],
            ).fetchall()
            for (identifier,) in doomed:
                for file in self._files(identifier):
                    file.unlink(missing_ok=True)
            db.executemany("DELETE FROM events WHERE id = ?", doomed)
            db.execute("DELETE FROM outbox WHERE time < ?", [now - days * 86400])

    def _files(self, identifier: str) -> list[Path]:
        return [self.snapshot(identifier), self.clip(identifier), *self.crops(identifier)]

    def _queue(self, db: sqlite3.Connection, message: Message) -> None:
        now = time.time()
        rows = [(sink, now, json.dumps(message | {"time": now})) for sink in self._sinks]
        db.executemany("INSERT INTO outbox (sink, time, message) VALUES (?, ?, ?)", rows)

    def _select(self, condition: str, *values: object) -> list[Event]:
        with self._transaction() as db:
            rows = db.execute(f"SELECT {_FIELDS} FROM events WHERE {condition}", values).fetchall()
        return [msgspec.convert(dict(row), Event, strict=False) for row in rows]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, writing(self.folder), self._db:
                yield self._db
        except sqlite3.Error as error:
            raise OutputError(f"{self._file}: {error}") from error

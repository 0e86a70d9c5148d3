"""Events, outages, settings and unsent messages: all that survives a restart."""

import json
import math
import secrets
import time
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from dronespot.core.errors import UsageError, cause
from dronespot.live.storage.database import Database
from dronespot.live.storage.files import EventFiles

Message = dict[str, Any]
Verdict = Literal["drone", "not-a-drone", "unreviewed"]
Row = TypeVar("Row")

_VERDICTS = {
    "drone": "confirmed",
    "not-a-drone": "dismissed",
    "unreviewed": "NOT (confirmed OR dismissed)",
    None: "TRUE",
}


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
    announced: bool = False
    dismissed: bool = False
    confirmed: bool = False

    @classmethod
    def begin(cls, camera: str) -> "Event":
        now = time.time()
        return cls(uuid.uuid4().hex, camera, now, now)

    @property
    def verdict(self) -> Verdict:
        return "not-a-drone" if self.dismissed else "drone" if self.confirmed else "unreviewed"


@dataclass
class Outage:
    """A time in which alerts could not be promised, for one camera or, with none, for all."""

    id: str
    camera: str | None
    start: float
    end: float | None
    fault: str


def instance_of(folder: Path) -> str | None:
    """The id that names a folder's MQTT topics. It can be read while a `watch` holds the folder."""
    with suppress(OSError, ValueError):
        return (folder / "instance").read_text().strip() or None
    return None


class Store:
    """Safe to use from any thread. Once it is open, a failing disk raises nothing: see `faults`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.files = folder, EventFiles(folder / "events")
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            self.files.folder.mkdir(exist_ok=True)
        except (PermissionError, FileExistsError, NotADirectoryError) as error:
            raise UsageError(f"{folder}: {cause(error)}") from error
        except OSError:
            pass  # the disk is full or broken, which the database finds too
        self._db = Database(folder / "events.sqlite")
        self._settings: dict[str, Any] = {}
        self.was_read = False
        """Whether the file's rows are known. On a full disk it may not even open."""
        self._load_settings()
        known = instance_of(folder)
        self.instance: str = known or self.setting("instance") or secrets.token_hex(4)
        if not known:
            self.files.write(folder / "instance", self.instance.encode())

    def close(self) -> None:
        self.files.flush()
        self._db.close()

    def faults(self) -> dict[str, str]:
        faults = {}
        if failure := self.files.failure or self._db.failure:
            faults["store"] = f"events cannot be stored, and are kept only in memory: {failure}"
        if aside := self._db.set_aside:
            faults["damage"] = f"the event store was damaged and begun anew; move {aside.name} away"
        return faults

    def recover(self) -> None:
        """Writes what has waited in memory, if the disk takes it again."""
        self._db.recover()
        with suppress(OSError):
            self.files.folder.mkdir(exist_ok=True)
            if self._db.set_aside and not self._db.set_aside.exists():
                self._db.set_aside = None
        self.files.flush()
        if not self.was_read:
            self._load_settings()

    def setting(self, key: str, default: Any = None) -> Any:
        return self._settings.get(key, default)

    def set(self, key: str, value: object) -> None:
        self._settings[key] = value
        self._db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, json.dumps(value))

    def save(self, event: Event) -> None:
        """It leaves a stored verdict as it is."""
        fields = asdict(event)
        self._db.execute(
            f"INSERT INTO events ({', '.join(map(json.dumps, fields))})"
            f" VALUES ({', '.join('?' * len(fields))}) ON CONFLICT (id) DO UPDATE SET"
            ' (last_seen, "end", score, drones, announced) = (excluded.last_seen, excluded."end",'
            " excluded.score, excluded.drones, excluded.announced)",
            *fields.values(),
        )

    def set_verdict(self, event: str, verdict: Verdict) -> None:
        statement = "UPDATE events SET confirmed = ?, dismissed = ? WHERE id = ?"
        self._db.execute(statement, verdict == "drone", verdict == "not-a-drone", event)

    def delete(self, event: str) -> None:
        for file in self.files.of(event):
            self.files.remove(file)
        self._db.execute("DELETE FROM events WHERE id = ?", event)

    def event(self, identifier: str) -> Event | None:
        return next(iter(self._select(Event, "events WHERE id = ?", identifier)), None)

    def events(
        self,
        limit: int = 100,
        before: float = math.inf,
        after: float = -math.inf,
        camera: str | None = None,
        verdict: Verdict | None = None,
    ) -> list[Event]:
        """By their start, newest first."""
        query = (
            "events WHERE start < ? AND start > ? AND camera = ifnull(?, camera)"
            f" AND {_VERDICTS[verdict]} ORDER BY start DESC LIMIT ?"
        )
        return self._select(Event, query, before, after, camera, limit)

    def unended(self) -> list[Event]:
        return self._select(Event, 'events WHERE "end" IS NULL')

    def save_outage(self, outage: Outage) -> None:
        statement = "INSERT OR REPLACE INTO outages VALUES (?, ?, ?, ?, ?)"
        self._db.execute(statement, *asdict(outage).values())

    def outages(
        self,
        limit: int = 100,
        before: float = math.inf,
        after: float = -math.inf,
        camera: str | None = None,
    ) -> list[Outage]:
        """Those that overlap the span, newest first. A camera's include those of all cameras."""
        query = (
            'outages WHERE start < ? AND ("end" IS NULL OR "end" > ?)'
            " AND ifnull(camera = ?, TRUE) ORDER BY start DESC LIMIT ?"
        )
        return self._select(Outage, query, before, after, camera, limit)

    def end_outages(self, end: float) -> None:
        self._db.execute('UPDATE outages SET "end" = max(start, ?) WHERE "end" IS NULL', end)

    def queue(self, number: int, channel: str, message: Message) -> None:
        row = number, channel, message["time"], json.dumps(message)
        self._db.execute("INSERT OR REPLACE INTO outbox VALUES (?, ?, ?, ?)", *row)

    def dequeue(self, number: int) -> None:
        self._db.execute("DELETE FROM outbox WHERE number = ?", number)

    def queued(self, channel: str) -> list[tuple[int, Message]]:
        query = "SELECT number, message FROM outbox WHERE sink = ? ORDER BY time, number"
        return [(number, json.loads(text)) for number, text in self._db.execute(query, channel)]

    def prune(self, oldest: float, max_bytes: float) -> None:
        """Removes what ended before `oldest`, and the oldest ended events until the rest fit."""
        growing = 'SELECT id, bytes FROM events WHERE "end" IS NULL OR "end" > ? OR bytes = 0'
        for event, known in self._db.execute(growing, time.time() - 3600):
            if (size := 1 + sum(map(_size, self.files.of(event)))) != known:
                self._db.execute("UPDATE events SET bytes = ? WHERE id = ?", size, event)
        doomed = self._db.execute(
            'SELECT id FROM (SELECT id, "end", sum(bytes) OVER (ORDER BY start DESC) AS total'
            ' FROM events) WHERE "end" < ? OR ("end" IS NOT NULL AND total > ?)',
            oldest,
            max_bytes,
        )
        for (event,) in doomed:
            self.delete(event)
        self._db.execute('DELETE FROM outages WHERE "end" < ?', oldest)
        self._db.execute("DELETE FROM outbox WHERE time < ?", oldest)

    def measure_again(self, event: str) -> None:
        """An old event's files have changed."""
        self._db.execute("UPDATE events SET bytes = 0 WHERE id = ?", event)

    def _load_settings(self) -> None:
        self.was_read = not self._db.failure
        for key, value in self._db.execute("SELECT key, value FROM settings"):
            with suppress(TypeError, ValueError):
                self._settings.setdefault(key, json.loads(value))

    def _select(self, kind: type[Row], query: str, *values: object) -> list[Row]:
        rows = self._db.execute(f"SELECT * FROM {query}", *values)
        return [msgspec.convert(dict(row), kind, strict=False) for row in rows]


def _size(file: Path) -> int:
    with suppress(OSError):
        return file.stat().st_size
    return 0

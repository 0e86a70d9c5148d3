"""Delivering one channel's messages, however long it is down."""

import math
import secrets
import threading
import time
from dataclasses import dataclass
from itertools import count

from dronespot.core.errors import OutputError
from dronespot.live.alerts.channel import Channel, RefusedError, UnreachableError
from dronespot.live.backoff import backoff
from dronespot.live.storage.store import Message, Store

_RETRY = 1.0, 30.0  # seconds, at first and at most
_STALE = 60.0  # seconds
_MAX_REFUSALS = 3
_OFFER_AGAIN = 10.0  # seconds after which a refused alert is tried again, while its drone is there
_LOSS_NOTICE = 60.0  # seconds for which a lost message is a fault, at least
_SLOW = 5.0  # seconds after which a message that is under way is a fault
_MAX_WAITING = 5000
_NUMBERS = count(secrets.randbits(62))  # which meet none that an earlier run left in the store


@dataclass(eq=False)
class _Entry:
    number: int
    message: Message
    refusals: int = 0
    due: float = -math.inf
    is_done: bool = False

    @property
    def event(self) -> str | None:
        return self.message["event"]["id"] if "event" in self.message else None

    @property
    def is_old(self) -> bool:
        return bool(time.time() - self.message["time"] > _STALE)


class Outbox:
    """Messages wait in memory. The store has a copy for the next start, so one may come twice.

    They go out in order, but a drone that is there now does not wait behind stale messages.
    """

    def __init__(self, channel: Channel, store: Store) -> None:
        self.channel, self._store = channel, store
        self._waiting = [_Entry(*row) for row in store.queued(channel.key)]
        self._lasting: set[str] = set()  # the events that were announced and have not ended
        self._lock, self._wake = threading.Lock(), threading.Event()
        self._failure = self._loss = ""
        self._failures = 0
        self._retry_at = self._told_to_wait = self._lost_at = -math.inf
        self._sending_since = math.inf
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name=channel.name, daemon=True)

    @property
    def fault(self) -> str:
        now = time.monotonic()
        hanging = "no answer" if now - self._sending_since > _SLOW else ""
        loss = self._loss if now - self._lost_at < _LOSS_NOTICE else ""
        return self.channel.fault or self._failure or hanging or loss

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        self._wake.set()

    def join(self) -> None:
        """Gives what is waiting a moment to go out. The rest is sent after the next start."""
        self._thread.join(3)

    def put(self, message: Message) -> _Entry | None:
        with self._lock:
            if message["type"] == "new":
                self._lasting.add(message["event"]["id"])
                self._retry_at = -math.inf
            elif message["type"] == "end":
                self._lasting.discard(message["event"]["id"])
            if not self.channel.wants(message):
                return None
            self._waiting.append(entry := _Entry(next(_NUMBERS), message))
        self._wake.set()
        return entry

    def keep(self, entry: _Entry) -> None:
        """Gives the store its copy of what was `put`."""
        self._store.queue(entry.number, self.channel.key, entry.message)
        if entry.is_done:  # it was delivered meanwhile
            self._store.dequeue(entry.number)
        if len(self._waiting) > _MAX_WAITING:
            self._remove([min(self._waiting, key=lambda old: old.message["type"] == "new")])

    def deliver(self) -> bool:
        """Tries the next message if one is due, and says whether one was."""
        entries = self._next()
        if not entries:
            return False
        try:
            self._send(entries)
        except RefusedError as error:
            self._refused(entries[0], str(error))
        except Exception as error:  # whatever it is, the thread must go on
            self._failed(str(error) if isinstance(error, OutputError) else type(error).__name__)
            if isinstance(error, UnreachableError) and error.retry_after is not None:
                self._retry_at = self._told_to_wait = time.monotonic() + error.retry_after
        else:
            self._failure, self._failures = "", 0
            self._remove(entries)
        return True

    def _run(self) -> None:
        while True:
            self._wake.clear()
            stopping = self._stopping
            while self.deliver():
                pass
            if stopping:
                return
            self._wake.wait(0.25)

    def _next(self) -> list[_Entry]:
        now = time.monotonic()
        if now < max(self._retry_at, self._told_to_wait):
            return []
        with self._lock:
            due = [e for e in self._waiting if e.due <= now or e.event not in self._lasting]
            current = [entry for entry in due if entry.event in self._lasting]
        if current and (due[0].is_old or due[0].event):
            return current[:1]
        old = [entry for entry in due if entry.is_old and self.channel.sums_up]
        return old or due[:1]

    def _send(self, entries: list[_Entry]) -> None:
        first, files = entries[0], self._store.files
        self._sending_since = time.monotonic()
        try:
            if len(entries) > 1:
                self.channel.send(
                    {"type": "missed", "messages": [e.message for e in entries]}, None
                )
            else:
                pictured = first.event if first.message["type"] in ("new", "update") else None
                snapshot = files.read(files.snapshot(pictured)) if pictured else None
                self.channel.send(first.message, snapshot)
        finally:
            self._sending_since = math.inf

    def _failed(self, reason: str) -> None:
        self._failure, self._failures = reason, self._failures + 1
        self._retry_at = time.monotonic() + backoff(self._failures, *_RETRY)

    def _refused(self, entry: _Entry, reason: str) -> None:
        """A refusal may pass, as while a server is replaced. It must not hold up the rest."""
        self._failures, entry.refusals = entry.refusals, entry.refusals + 1
        self._failed(reason)
        if entry.refusals >= _MAX_REFUSALS:
            self._loss, self._lost_at, self._retry_at = reason, time.monotonic(), -math.inf
            if entry.message["type"] == "new" and entry.event in self._lasting:
                entry.due = time.monotonic() + _OFFER_AGAIN
            else:
                self._remove([entry])

    def _remove(self, entries: list[_Entry]) -> None:
        with self._lock:
            for entry in entries:
                entry.is_done = True
            self._waiting = [entry for entry in self._waiting if not entry.is_done]
        for entry in entries:
            self._store.dequeue(entry.number)


class Alerts:
    """Every channel's outbox."""

    def __init__(self, channels: list[Channel], store: Store) -> None:
        self.outboxes = [Outbox(channel, store) for channel in channels]

    def send(self, kind: str, camera: str | None, but: str = "", **details: object) -> None:
        """To every channel, `but` the one with that key."""
        message = {"type": kind, "camera": camera, **details, "time": time.time()}
        entries = [(box, box.put(message)) for box in self.outboxes if box.channel.key != but]
        for outbox, entry in entries:  # only now, since the disk may hang
            if entry:
                outbox.keep(entry)

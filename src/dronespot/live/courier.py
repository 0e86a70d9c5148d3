"""Delivering one sink's messages in order, however long it is down."""

import logging
import threading
from collections.abc import Callable

from dronespot.core.errors import OutputError
from dronespot.live.store import Message, Store

Send = Callable[[Message], None]
"""Raises OutputError if the message should be tried again."""

_POLL, _RETRY = 0.05, 2.0  # seconds

log = logging.getLogger(__name__)


class Courier:
    """A message leaves the store only once it was taken, so after a kill one may come twice."""

    def __init__(self, sink: str, send: Send, store: Store) -> None:
        self._sink, self._send, self._store = sink, send, store
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"courier {sink}", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Gives what is waiting a moment to go out. The rest is sent after the next start."""
        self._stopping.set()
        self._thread.join(3)

    def _run(self) -> None:
        failing = False
        while True:
            stopping = self._stopping.is_set()
            try:
                while waiting := self._store.oldest_message(self._sink):
                    self._send(waiting[1])
                    self._store.delivered(waiting[0])
                failing = False
            except OutputError as error:
                if not failing and not stopping:
                    log.warning("%s; its messages are kept for later", error)
                failing = True
            if stopping:
                return
            self._stopping.wait(_RETRY if failing else _POLL)

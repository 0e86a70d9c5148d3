"""What every way of reaching the user has in common."""

from collections.abc import Callable

from dronespot.core.errors import OutputError
from dronespot.live.storage.store import Message


class UnreachableError(OutputError):
    """The message should be tried again, in `retry_after` seconds if the other side said so."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class RefusedError(OutputError):
    """The other side is there, and does not take this message."""


class Channel:
    key: str
    """Under which its unsent messages are stored."""
    name: str
    """For people. It holds no secret."""
    sums_up = False
    """Whether old messages reach it as one, of the type `missed`."""

    @property
    def fault(self) -> str:
        """What is known to be wrong without sending anything."""
        return ""

    def wants(self, message: Message) -> bool:
        return True

    def send(self, message: Message, snapshot: bytes | None) -> None:
        """Raises OutputError unless the message was taken."""
        raise NotImplementedError

    def close(self) -> None:
        pass


class Callback(Channel):
    key, name = "caller", "standard output"

    def __init__(self, on_message: Callable[[Message], None]) -> None:
        self._on_message = on_message

    def send(self, message: Message, snapshot: bytes | None) -> None:
        self._on_message(message)

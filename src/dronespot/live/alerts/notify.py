"""Short texts with a picture, for people, through Apprise."""

import hashlib
import logging
import re
import time

from apprise import Apprise, NotifyFormat, NotifyType
from apprise.attachment.memory import AttachMemory

from dronespot.core.errors import UsageError
from dronespot.live.addresses import ESCAPES
from dronespot.live.alerts.channel import Channel, UnreachableError
from dronespot.live.storage.store import Message

_LISTED = 5  # messages in a summary
# Apprise would take such a user's name for the host, or turn to the service's public server.
_UNCLEAR_LOGIN = re.compile(r"\w+://[^/?#@:]*:[^/?#@]*([/#][^?@]*[^/?@]|[?#][^=@]*)@")


class Notifier(Channel):
    sums_up = True

    def __init__(self, url: str, number: int, page: str) -> None:
        """An address may hold a token even in place of its host, so it is named by its `number`."""
        self.key = f"notify {hashlib.sha256(url.encode()).hexdigest()[:8]}"
        self._page, self._apprise = page, Apprise()
        if _UNCLEAR_LOGIN.match(url):
            raise UsageError(f"notify {number}: it is unclear where the password ends; {ESCAPES}")
        logging.getLogger("apprise").propagate = False  # its messages repeat addresses
        service = Apprise.instantiate(url)
        if service is None or not self._apprise.add(service):
            raise UsageError(f"notify {number}: Apprise does not know this kind of address")
        self.name = f"notify {number} ({service.service_name})"

    def wants(self, message: Message) -> bool:
        return message["type"] in ("new", "fault", "recovered")

    def send(self, message: Message, snapshot: bytes | None) -> None:
        title, body = _in_words(message)
        link = (
            f"{self._page}/#/events/{message['event']['id']}" if "event" in message else self._page
        )
        kind = NotifyType.SUCCESS if message["type"] == "recovered" else NotifyType.WARNING
        pictures = [AttachMemory(snapshot, "drone.jpg", "image/jpeg")] if snapshot else []
        for picture in [*pictures, None]:  # a service that takes no picture still gets the words
            text = f"{body}\n{link}"
            result = self._apprise.notify(text, title, kind, NotifyFormat.TEXT, attach=picture)
            if result:
                return
        status = re.search(r"error=(\d{3})", " ".join(entry.message for entry in result.logs()))
        raise UnreachableError(
            f"it answers with status {status[1]}" if status else "sending failed"
        )


def _in_words(message: Message) -> tuple[str, str]:
    """A title and a body."""
    if message["type"] == "missed":
        missed = message["messages"]
        drones = sum(old["type"] == "new" for old in missed)
        latest = sorted(missed, key=lambda old: old["type"] == "new")[-_LISTED:]
        lines = [": ".join(_in_words(old)) for old in latest]
        return f"{len(missed)} late alerts, {drones} of drones", "\n".join(lines)
    when = time.strftime("%d %b %H:%M:%S", time.localtime(message["time"]))
    if message["type"] == "new":
        count, score = message["event"]["drones"], message["event"]["score"]
        subject = "Drone" if count == 1 else f"{count} drones"
        return f"{subject} at {message['camera']}", f"{when}, score {score:.2f}"
    if message["type"] == "test":
        return "dronespot test", f"{when}: alerts will come this way"
    title = "dronespot has a fault" if message["type"] == "fault" else "dronespot: a fault is over"
    return title, f"{when}: {message['fault']}"

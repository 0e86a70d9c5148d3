"""Messages as JSON in HTTP POST requests."""

import base64
import http.client
import json
import logging
import ssl
from contextlib import closing, suppress
from urllib.parse import unquote, urlsplit

from dronespot.core.errors import OutputError, UsageError
from dronespot.live.config import masked
from dronespot.live.store import Message, Store

_TIMEOUT = 10  # seconds
_NEVER_ACCEPTABLE = (400, 413, 415, 422)  # trying again would only hold up the later ones

log = logging.getLogger(__name__)


class Webhook:
    """It follows no redirect, so a snapshot goes only where the user said."""

    def __init__(self, url: str, store: Store) -> None:
        self._name, self._store = f"the webhook {masked(url)}", store
        try:
            self._url = urlsplit(url)
            self._address = self._url.hostname or "", self._url.port
        except ValueError:
            raise UsageError(f"{self._name} is no valid address") from None
        self._headers = {"Content-Type": "application/json"}
        if self._url.username:
            login = unquote(f"{self._url.username}:{self._url.password or ''}").encode()
            self._headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"

    def send(self, message: Message) -> None:
        if message["type"] in ("new", "update"):
            with suppress(OSError):  # pruned meanwhile
                picture = self._store.snapshot(message["event"]["id"]).read_bytes()
                message = message | {"snapshot": base64.b64encode(picture).decode()}
        target = self._url._replace(scheme="", netloc="", fragment="").geturl() or "/"
        try:
            with closing(self._connection()) as connection:
                connection.request("POST", target, json.dumps(message), self._headers)
                status = connection.getresponse().status
        except (OSError, ValueError, http.client.HTTPException) as error:
            reason = getattr(error, "strerror", None) or type(error).__name__  # never the address
            raise OutputError(f"{self._name}: {reason}") from error
        if status in _NEVER_ACCEPTABLE:
            log.warning("%s refused a message with status %d", self._name, status)
        elif status >= 300:
            raise OutputError(f"{self._name} answers with status {status}")

    def _connection(self) -> http.client.HTTPConnection:
        if self._url.scheme == "http":
            return http.client.HTTPConnection(*self._address, timeout=_TIMEOUT)
        context = ssl.create_default_context()
        return http.client.HTTPSConnection(*self._address, timeout=_TIMEOUT, context=context)

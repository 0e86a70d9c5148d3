"""Messages as JSON in HTTP POST requests."""

import base64
import logging
from contextlib import suppress

import requests
from requests.auth import HTTPBasicAuth

from dronespot.core.errors import OutputError
from dronespot.live.addresses import masked, network_cause, split_login, trusted_certificates
from dronespot.live.store import Message, Store

_TIMEOUT = 10  # seconds
_NEVER_ACCEPTABLE = (400, 413, 415, 422)  # trying again would only hold up the later ones

log = logging.getLogger(__name__)


class Webhook:
    """It follows no redirect, so a snapshot goes only where the user said."""

    def __init__(self, url: str, store: Store) -> None:
        self._name, self._store = f"the webhook {masked(url)}", store
        self._url, login = split_login(url)
        self._login = HTTPBasicAuth(*map(str.encode, login)) if login else None

    def send(self, message: Message) -> None:
        if message["type"] in ("new", "update"):
            with suppress(OSError):  # pruned meanwhile
                picture = self._store.snapshot(message["event"]["id"]).read_bytes()
                message = message | {"snapshot": base64.b64encode(picture).decode()}
        try:
            with requests.post(
                self._url,
                json=message,
                auth=self._login,
                timeout=_TIMEOUT,
                allow_redirects=False,
                stream=True,
                verify=trusted_certificates(),
            ) as response:
                status = response.status_code
        except (OSError, ValueError) as error:
            raise OutputError(f"{self._name}: {network_cause(error)}") from error
        if status in _NEVER_ACCEPTABLE:
            log.warning("%s refused a message with status %d", self._name, status)
        elif status >= 300:
            raise OutputError(f"{self._name} answers with status {status}")

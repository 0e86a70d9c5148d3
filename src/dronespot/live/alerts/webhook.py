"""Messages as JSON in HTTP POST requests."""

import base64
from contextlib import suppress

import requests
from requests.auth import HTTPBasicAuth
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from dronespot.live.addresses import masked, network_cause, split_login, trusted_certificates
from dronespot.live.alerts.channel import Channel, RefusedError, UnreachableError
from dronespot.live.storage.store import Message

_TIMEOUT = 10  # seconds
_LONGEST_WAIT = 3600.0  # seconds that Retry-After can ask for
_TOO_MUCH = (400, 413, 415, 422)  # which a message without its picture may escape
_LATER = (408, 425, 429)


class Webhook(Channel):
    """It follows no redirect, so a snapshot goes only where the user said."""

    key = "webhook"

    def __init__(self, url: str) -> None:
        self.name = f"the webhook {masked(url)}"
        self._url, login = split_login(url)
        self._auth = HTTPBasicAuth(*map(str.encode, login)) if login else None

    def send(self, message: Message, snapshot: bytes | None) -> None:
        picture = {"snapshot": base64.b64encode(snapshot).decode()} if snapshot else {}
        try:
            response = self._post(message | picture)
            if picture and response.status_code in _TOO_MUCH:
                response = self._post(message)
        except (OSError, ValueError) as error:
            if picture and not isinstance(error, requests.Timeout):
                return self.send(message, None)  # some servers hang up on a large request
            raise UnreachableError(network_cause(error)) from error
        status = response.status_code
        if status >= 500 or status in _LATER:
            raise UnreachableError(f"it answers with status {status}", _retry_after(response))
        if status >= 300:
            advice = "; give the address that it redirects to" if response.is_redirect else ""
            raise RefusedError(f"it refuses messages with status {status}{advice}")
        return None

    def _post(self, content: Message) -> requests.Response:
        with requests.post(
            self._url,
            json=content,
            auth=self._auth,
            timeout=_TIMEOUT,
            allow_redirects=False,
            stream=True,  # its body is never read
            verify=trusted_certificates(),
        ) as response:
            return response


def _retry_after(response: requests.Response) -> float | None:
    with suppress(KeyError, InvalidHeader):
        seconds = Retry().parse_retry_after(response.headers["Retry-After"])
        return min(max(seconds, 1), _LONGEST_WAIT)
    return None

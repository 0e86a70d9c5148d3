"""Cameras over HTTP: MJPEG, snapshots, HLS and plain streams.

FFmpeg only parses what is fetched here. Its own client would take a login through `http_proxy`,
and would not check the certificates of HLS segments.
"""

import io
import time
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from typing import Any, cast
from urllib.parse import urljoin

import av
import requests
import urllib3
from PIL import Image
from requests.auth import AuthBase, HTTPBasicAuth, HTTPDigestAuth

from dronespot.core.errors import InputError
from dronespot.live.addresses import network_cause, split_login, trusted_certificates
from dronespot.live.cameras.stream import SILENCE, TLS_ADVICE, LoginError, Stream
from dronespot.live.config import CameraConfig
from dronespot.media.images import as_pixels, check_size
from dronespot.media.sheets import as_jpeg

_MAX_BODY_BYTES = 128 * 2**20  # of one snapshot or segment
_MAX_REDIRECTS = 5
_SNAPSHOT_INTERVAL = 0.2  # seconds
_PLAYLIST_WAIT = 60.0  # seconds for a playlist to grow
_BOUNDARY = b"--frame\r\n"
_JPEG, _PNG, _PLAYLIST = b"\xff\xd8", b"\x89PNG", b"#EXTM3U"
_AT_ONCE = {"probesize": "32", "analyzeduration": "1", "fpsprobesize": "0"}
_HLS = {"live_start_index": "-2", "http_persistent": "0", "http_multiple": "0"}


@contextmanager
def open_http(camera: CameraConfig) -> Iterator[Stream]:
    """The kind of camera is told by its first bytes, since content types are often wrong."""
    with closing(_Client(camera)) as client:
        try:
            stream = _open(client)
            with stream.container:
                yield stream
        except av.FFmpegError:
            if not client.failure:
                raise
        if client.failure:
            raise client.failure


def _open(client: "_Client") -> Stream:
    response = client.get(client.url)
    chunks, head = _chunks(response), b""
    while len(head) < 16 and (chunk := next(chunks, b"")):
        head += chunk
    body, kind = chain([head], chunks), response.headers.get("Content-Type", "").lower()

    def parse(
        content: Iterator[bytes], form: str | None, options: dict[str, str], **more: Any
    ) -> av.container.InputContainer:
        options = options | {"protocol_whitelist": "none"}
        reader = _Reader(client, content, response.url)
        return cast("av.container.InputContainer", av.open(reader, "r", form, options, **more))

    def fetch(url: str, *_: object) -> _Reader:
        return _Reader(client, client.download(url), url)

    if head.lstrip().lower().startswith((b"--", b"content-")):
        first = b"" if head.lstrip().startswith(b"--") else _BOUNDARY  # which some leave out
        return Stream(parse(chain([first, head.lstrip()], chunks), "mpjpeg", _AT_ONCE), "unstamped")
    if head.startswith(_JPEG) and kind.startswith(("video/", "multipart/")):
        return Stream(parse(body, "mjpeg", _AT_ONCE), "unstamped")
    if head.startswith((_JPEG, _PNG)):
        return Stream(parse(_snapshots(client, body), "mpjpeg", _AT_ONCE), "unstamped")
    if _PLAYLIST in head:
        return Stream(parse(body, "hls", _HLS, io_open=fetch, timeout=_PLAYLIST_WAIT), "recorded")
    if "html" in kind:
        raise InputError("it answers with a web page; give the address of the stream itself")
    container = parse(body, None, {"analyzeduration": "500000"})
    return Stream(container, "recorded" if "Content-Length" in response.headers else "live")


def _snapshots(client: "_Client", body: Iterator[bytes]) -> Iterator[bytes]:
    """One picture after another, as the parts of an MJPEG stream."""
    while True:
        due, picture = time.monotonic() + _SNAPSHOT_INTERVAL, _whole(body)
        if picture.startswith(_PNG):
            image = Image.open(io.BytesIO(picture), formats=["PNG"])
            check_size(*image.size)
            picture = as_jpeg(as_pixels(image))
        headers = b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(picture)
        yield _BOUNDARY + headers + picture + b"\r\n"
        time.sleep(max(0, due - time.monotonic()))
        body = client.download(client.url)


class _Client:
    """Uses no proxy, and gives the login only to the camera's own host, once that asks for it."""

    def __init__(self, camera: CameraConfig) -> None:
        self.url, self._login = split_login(camera.url)
        self.failure: Exception | None = None
        """What ended a read that FFmpeg asked for. To FFmpeg it was the end of the stream."""
        self._auth: AuthBase | None = None
        self._response: requests.Response | None = None
        self._session = requests.Session()
        self._session.trust_env = False
        self._session.verify = camera.verify_tls and (camera.ca_file or trusted_certificates())
        if not camera.verify_tls:
            warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)

    def close(self) -> None:
        if self._response is not None:
            self._response.close()
        self._session.close()

    def download(self, url: str) -> Iterator[bytes]:
        """In one piece, or the server would have to wait while a segment plays."""
        yield _whole(_chunks(self.get(url)))

    def get(self, url: str) -> requests.Response:
        for _ in range(_MAX_REDIRECTS):
            own = not self._session.should_strip_auth(self.url, url)  # type: ignore[no-untyped-call]
            with _reporting():
                self._response = response = self._session.get(
                    url,
                    auth=self._auth if own else None,
                    timeout=2 * SILENCE,
                    stream=True,
                    allow_redirects=False,
                )
            if response.status_code == 200:
                return response
            response.close()
            if response.is_redirect:
                url = urljoin(url, response.headers["Location"])
            elif response.status_code == 401 and own and self._login and not self._auth:
                digest = "digest" in response.headers.get("WWW-Authenticate", "").lower()
                user, password = self._login
                basic = HTTPBasicAuth(user.encode(), password.encode())
                self._auth = HTTPDigestAuth(user, password) if digest else basic
            elif response.status_code in (401, 403):
                raise LoginError
            else:
                break
        raise InputError(f"it answers with status {response.status_code}")


class _Reader:
    """Chunks as a file for FFmpeg. A read gives what has come, and does not wait for more."""

    def __init__(self, client: _Client, chunks: Iterator[bytes], name: str) -> None:
        self.name = name  # which a playlist's addresses are relative to
        self._client, self._chunks, self._rest = client, filter(None, chunks), io.BytesIO()

    def read(self, size: int) -> bytes:
        if content := self._rest.read(size):
            return content
        try:
            self._rest = io.BytesIO(next(self._chunks, b""))
        except Exception as error:  # which cannot pass through FFmpeg
            self._client.failure = error
        return self._rest.read(size)

    def close(self) -> None:
        self._rest = io.BytesIO()


def _chunks(response: requests.Response) -> Iterator[bytes]:
    with _reporting():
        while chunk := response.raw.read1(2**16, decode_content=True):
            yield chunk


def _whole(chunks: Iterator[bytes]) -> bytes:
    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > _MAX_BODY_BYTES:
            raise InputError(
                f"a picture or segment is over the limit of {_MAX_BODY_BYTES >> 20} MB"
            )
    return bytes(content)


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except requests.exceptions.SSLError as error:
        raise InputError(f"{network_cause(error)}; {TLS_ADVICE}") from error
    except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
        raise InputError(network_cause(error)) from error

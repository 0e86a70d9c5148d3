"""A password goes to the host that it was meant for, and nowhere else."""

import base64
from contextlib import suppress

import av
import pytest

from dronespot import InputError, UsageError
from dronespot.live.addresses import masked
from dronespot.live.alerts.notify import Notifier
from dronespot.live.alerts.webhook import Webhook
from dronespot.live.cameras.connect import connect
from dronespot.live.cameras.stream import LoginError
from dronespot.live.config import CameraConfig, load_config
from dronespot.media.sheets import as_jpeg
from tests.helpers import sky
from tests.live.servers import certificate


def attempt(url, **settings):
    with connect(CameraConfig(url=url, **settings)) as stream:
        return next(stream.container.decode(video=0))


def asking_for(password):
    def answer(request):
        login = f"Basic {base64.b64encode(f'me:{password}'.encode()).decode()}"
        if request.headers["Authorization"] == login:
            return 200, {}, as_jpeg(sky()[0])
        return 401, {"WWW-Authenticate": 'Basic realm="camera"'}, b""

    return answer


@pytest.mark.parametrize("scheme", ["https", "rtsps"])
def test_a_camera_is_spoken_to_only_once_its_certificate_is_trusted(tmp_path, site, scheme):
    own, foreign = certificate(tmp_path), certificate(tmp_path, "127.0.0.9")
    for tls, settings in [(own, {}), (foreign, {"ca_file": str(foreign[0])})]:
        camera = site(asking_for("pw"), tls)
        with pytest.raises(InputError, match=r"certificate.*ca_file.*verify_tls = false"):
            attempt(f"{scheme}://me:pw@{camera.host}/sky", **settings)
        assert camera.requests == []

    for settings in ({"ca_file": str(own[0])}, {"verify_tls": False}):
        camera = site(asking_for("pw"), own)
        with suppress(av.FFmpegError):  # the site speaks no RTSP
            attempt(f"{scheme}://me:pw@{camera.host}/sky", **settings)
        assert camera.requests


def test_the_segments_of_a_playlist_are_held_to_their_certificate_too(tmp_path, site):
    segments = site(tls=certificate(tmp_path))
    playlist = (
        f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{segments.url}/0.ts\n#EXT-X-ENDLIST\n"
    )
    camera = site(lambda request: (200, {}, playlist.encode()))
    with pytest.raises(InputError, match="certificate"):
        attempt(f"{camera.url}/live.m3u8")
    assert segments.requests == []


def test_an_escaped_password_arrives_whole_and_follows_no_redirect(site):
    camera = site(asking_for("p#/?@é"))
    assert attempt(f"http://me:p%23%2F%3F@é@{camera.host}/").width == 320

    front = site(lambda request: (302, {"Location": camera.url}, b""))
    camera.requests.clear()
    with pytest.raises(LoginError):
        attempt(f"http://me:pw@{front.host}/")
    assert [request.headers["Authorization"] for request in camera.requests] == [None]


@pytest.mark.parametrize(
    "login", ["me:s3c#ret", "me:s3c/ret", "me:554?s3c", "me:a@b/s3c", "a/b:s3c"]
)
def test_a_password_with_no_clear_end_is_refused_and_not_repeated(login):
    for settings in (
        {"urls": [f"rtsp://{login}@cam/"]},
        {"urls": ["a"], "webhook": f"http://{login}@h"},
    ):
        with pytest.raises(UsageError, match=r"%23.*%2F") as refusal:
            load_config(None, **settings)
        assert "s3c" not in str(refusal.value)


@pytest.mark.parametrize("login", ["me:s3c#ret", "me:s3c/ret", "me:s3c?ret"])
def test_so_is_one_that_apprise_would_misread(login):
    with pytest.raises(UsageError, match="%23"):
        Notifier(f"ntfy://{login}@127.0.0.1:1/topic", 1, "")


def test_alerts_go_through_the_proxy_and_cameras_do_not(tmp_path, site, monkeypatch):
    proxy, hook, tls = site(), site(), certificate(tmp_path)
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    for scheme in ("http", "https", "rtsps"):
        camera = site(asking_for("pw"), None if scheme == "http" else tls)
        with suppress(av.FFmpegError):
            attempt(f"{scheme}://me:pw@{camera.host}/sky", ca_file=str(tls[0]))
        assert camera.requests

    Webhook(f"{hook.url}/alerts").send({"type": "online"}, None)

    assert [request.path for request in proxy.requests] == [f"{hook.url}/alerts"]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://admin:p%21w@cam:554/live", "rtsp://cam:554"),
        ("rtsp://admin:p@w@cam/live", "rtsp://cam"),
        ("rtsp://admin:p/w@cam/live", "rtsp://***"),
        ("rtsp://cam/user=admin&password=pw", "rtsp://cam"),
        ("http://cam?pwd=pw", "http://cam"),
        ("admin:pw@cam/live", "***"),
    ],
)
def test_no_password_survives_masking(url, shown):
    assert masked(url) == shown

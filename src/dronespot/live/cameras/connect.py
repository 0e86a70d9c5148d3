"""Opening a camera, whatever its kind."""

import errno
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import av

from dronespot.core.errors import InputError
from dronespot.live.addresses import trusted_certificates
from dronespot.live.cameras.http import open_http
from dronespot.live.cameras.stream import SILENCE, TLS_ADVICE, LoginError, Stream
from dronespot.live.config import CameraConfig
from dronespot.media.containers import open_file, open_input

_PROTOCOLS = "rtsp,rtsps,rtmp,rtmps,rtp,srtp,tcp,udp,tls"


def connect(camera: CameraConfig) -> AbstractContextManager[Stream]:
    return open_http(camera) if camera.scheme in ("http", "https") else _open_with_ffmpeg(camera)


@contextmanager
def _open_with_ffmpeg(camera: CameraConfig) -> Iterator[Stream]:
    if camera.is_device:
        container = av.open(camera.url, format="v4l2", timeout=SILENCE)
    else:
        container = open_file(camera.url) if camera.is_file else _open_network(camera)
    with container:
        yield Stream(container, "recorded" if camera.is_file else "live")


def _open_network(camera: CameraConfig) -> av.container.InputContainer:
    # FFmpeg would take TLS through this proxy, and has no option against it. Python keeps its own
    # copy of the environment, so alerts still go through the proxy.
    os.unsetenv("http_proxy")
    options = {
        "protocol_whitelist": _PROTOCOLS,
        "rtsp_transport": camera.transport,
        "allowed_media_types": "video",
        "analyzeduration": "500000",  # microseconds, during which frames would pile up
        "tls_verify": str(int(camera.verify_tls)),
        "ca_file": camera.ca_file or trusted_certificates(),
    }
    url = camera.scheme + camera.url[len(camera.scheme) :]  # FFmpeg knows only lower case
    try:
        return open_input(url, options, timeout=(2 * SILENCE, SILENCE))
    except (av.HTTPUnauthorizedError, av.HTTPForbiddenError) as error:
        raise LoginError from error
    except av.error.OSError as error:  # all that FFmpeg tells of a failed handshake
        if camera.scheme in ("rtsps", "rtmps") and camera.verify_tls and error.errno == errno.EIO:
            raise InputError(f"its certificate cannot be verified; {TLS_ADVICE}") from error
        raise

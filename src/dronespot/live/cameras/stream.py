"""An open connection to a camera, and the ways in which one is refused."""

from typing import Literal, NamedTuple

import av

from dronespot.core.errors import InputError

SILENCE = 5.0
"""Seconds without a frame after which a camera is offline."""

TLS_ADVICE = (
    "give the camera's certificate as its ca_file, or on a network that you trust set its"
    " verify_tls = false"
)


class Stream(NamedTuple):
    container: av.container.InputContainer
    timing: Literal["live", "recorded", "unstamped"]
    """`recorded` packets come faster than they play. `unstamped` ones have made-up timestamps."""


class LoginError(InputError):
    def __init__(self) -> None:
        super().__init__("it refuses the user name or the password")

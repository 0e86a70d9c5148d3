"""Opening a file or a stream with PyAV, whose releases differ."""

from pathlib import Path
from typing import Any

import av

# A title in another encoding is no reason to refuse a video. PyAV 19, which needs Python 3.12,
# lets it pass unasked and has dropped the option.
_ANY_METADATA: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)


def open_input(
    url: str, options: dict[str, str], timeout: tuple[float, float] | None = None
) -> av.container.InputContainer:
    """`timeout` is the seconds to wait for the connection, and then for each read."""
    container: av.container.InputContainer = av.open(
        url, "r", options=options, timeout=timeout, **_ANY_METADATA
    )
    return container


def open_file(path: str | Path) -> av.container.InputContainer:
    """A colon in the name is no protocol, and a playlist opens no connection."""
    return open_input(f"file:{path}", {"protocol_whitelist": "file"})

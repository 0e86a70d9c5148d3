"""`dronespot watch`"""

import json
import logging
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dronespot.cli.console import extra, messages, printable
from dronespot.cli.signals import Stop
from dronespot.pipeline.line_file import STANDARD_OUTPUT, LineFile


def watch(
    urls: Annotated[
        list[str] | None,
        Argument(metavar="URL...", help="RTSP or MJPEG addresses, /dev/video0, or video files."),
    ] = None,
    config: Annotated[Path | None, Option(metavar="FILE", help="Settings, in TOML.")] = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="The page's.", show_default="8470")
    ] = None,
    data_dir: Annotated[
        str | None,
        Option(metavar="DIR", help="Where events are kept.", show_default="dronespot-data"),
    ] = None,
    model: Annotated[
        str | None, Option(metavar="NAME|FILE", help="A shipped model or an exported file.")
    ] = None,
) -> None:
    with extra("live"):
        from dronespot.live.config import load_config
        from dronespot.live.watch import Watch
        from dronespot.live.web import serving

    settings = load_config(config, urls or (), port=port, data_dir=data_dir, model=model)
    logging.getLogger("dronespot").addHandler(_ToMessages())
    logging.getLogger("dronespot").setLevel(logging.INFO)
    with (
        Stop() as stop,
        closing(LineFile(STANDARD_OUTPUT)) as output,
        Watch(settings, lambda message: output.write(json.dumps(message) + "\n")) as running,
        serving(running) as address,
    ):
        messages.print(f"The page is at {address}")
        running.run(stop.is_asked)


class _ToMessages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        messages.print(printable(record.getMessage()))

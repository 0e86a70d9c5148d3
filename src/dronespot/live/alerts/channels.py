"""The channels that a configuration names, and a test of them."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from dronespot.core.detections import Detections
from dronespot.core.errors import OutputError
from dronespot.live.alerts.channel import Channel
from dronespot.live.alerts.mqtt import Mqtt
from dronespot.live.alerts.notify import Notifier
from dronespot.live.alerts.webhook import Webhook
from dronespot.live.config import Config
from dronespot.live.storage.store import Store, instance_of
from dronespot.media.drawing import annotate
from dronespot.media.sheets import as_jpeg


def open_channels(config: Config, instance: str, guest: bool = False) -> list[Channel]:
    channels: list[Channel] = [
        Notifier(url, number, config.page_url)
        for number, url in enumerate(dict.fromkeys(config.notify), 1)
    ]
    if config.webhook:
        channels.append(Webhook(config.webhook))
    if config.mqtt:
        channels.append(Mqtt(config.mqtt, instance, guest))
    return channels


def try_channels(config: Config) -> Iterator[tuple[str, str]]:
    """Sends each channel a message of the type `test`. Yields its name, and what went wrong."""
    folder = Path(config.data_dir)
    instance = instance_of(folder) or ""
    if config.mqtt and not instance:
        with closing(Store(folder)) as store:
            instance = store.instance
    sky = np.full((360, 640, 3), (150, 180, 220), np.uint8)
    picture = as_jpeg(annotate(sky, Detections.of([[200, 100, 440, 260]], [1], "test")))
    for channel in open_channels(config, instance, guest=True):
        with closing(channel):
            try:
                channel.send({"type": "test", "camera": None, "time": time.time()}, picture)
                yield channel.name, ""
            except OutputError as error:
                yield channel.name, str(error)

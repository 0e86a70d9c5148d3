"""Messages, camera states and snapshots over MQTT, with Home Assistant's discovery."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from dronespot.core.errors import OutputError, UsageError, cause
from dronespot.live.config import CameraConfig, MqttConfig
from dronespot.live.store import Message, Store

_TIMEOUT = 5.0  # seconds to wait for the broker's receipt

log = logging.getLogger(__name__)


class Mqtt:
    def __init__(self, config: MqttConfig, cameras: Sequence[CameraConfig], store: Store) -> None:
        self._config, self._cameras, self._store = config, cameras, store
        # With its own id and topics, no instance pushes another off the broker.
        self._instance = f"dronespot-{store.setting('instance')}"
        self._root = config.topic.rstrip("/") or self._instance.replace("-", "/")
        self._topics = {camera.name: f"{self._root}/cameras/{camera.slug}" for camera in cameras}
        self._retained: dict[str, str | bytes] = {f"{self._root}/available": "online"}
        self._retained |= {f"{topic}/drone": "OFF" for topic in self._topics.values()}
        self._retained |= {f"{topic}/available": "offline" for topic in self._topics.values()}
        self._retained |= self._discovery() if config.home_assistant else {}
        self._unconfirmed: tuple[Message, Any] | None = None

        client = self._client = Client(CallbackAPIVersion.VERSION2, self._instance)
        client.will_set(f"{self._root}/available", "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, 5)
        client.on_connect = self._connected
        if config.username:
            client.username_pw_set(config.username, config.password)
        tls = config.tls or bool(config.ca_file)
        try:
            if tls:
                client.tls_set(config.ca_file or None)
        except OSError as error:
            raise UsageError(f"{config.ca_file}: {cause(error)}") from error
        client.connect_async(config.host, config.port or (8883 if tls else 1883), keepalive=20)
        client.loop_start()

    def send(self, message: Message) -> None:
        if not self._client.is_connected():
            raise OutputError(f"the MQTT broker {self._config.host} is not connected")
        # paho repeats an unconfirmed message by itself once it is connected again.
        if not self._unconfirmed or self._unconfirmed[0] != message:
            for topic, state in self._states(message):
                self._retained[topic] = state
                self._client.publish(topic, state, retain=True)
            receipt = self._client.publish(f"{self._root}/events", json.dumps(message), qos=1)
            self._unconfirmed = message, receipt
        try:
            self._unconfirmed[1].wait_for_publish(_TIMEOUT)
            confirmed = self._unconfirmed[1].is_published()
        except (RuntimeError, ValueError):  # the connection broke before it left
            self._unconfirmed, confirmed = None, False
        if not confirmed:
            raise OutputError(f"the MQTT broker {self._config.host} does not confirm")

    def close(self) -> None:
        with suppress(RuntimeError):  # not connected, so the will has said it
            goodbye = self._client.publish(f"{self._root}/available", "offline", 1, retain=True)
            goodbye.wait_for_publish(1)
        self._client.disconnect()
        self._client.loop_stop()

    def _connected(self, client: Client, _data: Any, _flags: Any, reason: Any, _props: Any) -> None:
        if reason.is_failure:
            log.warning("the MQTT broker %s refuses: %s", self._config.host, reason)
            return
        for topic, state in self._retained.copy().items():  # a restarted broker has forgotten them
            client.publish(topic, state, retain=True)

    def _states(self, message: Message) -> Iterator[tuple[str, str | bytes]]:
        kind, topic = message["type"], self._topics.get(message["camera"])
        if topic and kind in ("online", "offline"):
            yield f"{topic}/available", kind
        elif topic and kind == "end":
            yield f"{topic}/drone", "OFF"
        elif topic and kind in ("new", "update"):
            with suppress(OSError):  # pruned meanwhile
                yield f"{topic}/snapshot", self._store.snapshot(message["event"]["id"]).read_bytes()
            yield f"{topic}/drone", "ON"

    def _discovery(self) -> dict[str, str]:
        configs = {}
        for camera in self._cameras:
            topic, device = self._topics[camera.name], f"{self._instance}-{camera.slug}"
            entities = {
                "binary_sensor": {
                    "name": "Drone",
                    "state_topic": f"{topic}/drone",
                    "device_class": "occupancy",
                },
                "image": {
                    "name": "Snapshot",
                    "image_topic": f"{topic}/snapshot",
                    "content_type": "image/jpeg",
                },
            }
            shared = {
                "device": {"identifiers": [device], "name": camera.name, "model": "dronespot"},
                "availability": [{"topic": f"{root}/available"} for root in (self._root, topic)],
                "availability_mode": "all",
            }
            for kind, entity in entities.items():
                content = entity | shared | {"unique_id": f"{device}-{kind}"}
                configs[f"homeassistant/{kind}/{self._instance}/{camera.slug}/config"] = json.dumps(
                    content
                )
        return configs

"""Messages over MQTT, and retained topics that show the present state."""

import json
import math
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from dronespot.core.errors import UsageError, cause
from dronespot.live.alerts.channel import Channel, RefusedError, UnreachableError
from dronespot.live.alerts.home_assistant import discovery, discovery_topics
from dronespot.live.config import CameraConfig, MqttConfig
from dronespot.live.storage.store import Message

_TIMEOUT = 5.0  # seconds to wait for a connection or a receipt
_RETRY = 0.5  # seconds between looks at the connection, which paho renews with its own backoff
_HEADER_BYTES = 2000  # at most, with the topic
_STATES_AGAIN = 10.0  # seconds after which refused states are published again


class CameraState(NamedTuple):
    camera: CameraConfig
    is_online: bool
    has_drone: bool
    snapshot: bytes | None


class Mqtt(Channel):
    """A `guest` only sends messages, and leaves a running `watch` and its topics alone."""

    key = "mqtt"

    def __init__(self, config: MqttConfig, instance: str, guest: bool = False) -> None:
        self.name = f"the MQTT broker {config.host}"
        self._config, self._guest = config, guest
        # With its own id and topics, no instance pushes another off the broker.
        self._instance = f"dronespot-{instance}"
        self._root = config.topic.rstrip("/") or f"dronespot/{instance}"
        self._shown: dict[str, str | bytes] = {}
        self._retained: set[str] = set()  # our topics that the broker was found to hold
        self._receipts: dict[int, ReasonCode] = {}  # by message id, which has 16 bits
        self._changed = threading.Condition()
        self._unconfirmed: tuple[Message, int] | None = None
        self._states: list[int] = []  # ids of states whose receipts are awaited
        self._refusal = self._state_refusal = ""
        self._show_again = self._max_packet = math.inf
        self._client = self._new_client(MQTTProtocolVersion.MQTTv5)
        self._started = time.monotonic()
        self._client.loop_start()

    @property
    def fault(self) -> str:
        if self._client.is_connected():
            return self._state_refusal
        return self._refusal or ("not connected" if time.monotonic() - self._started > 2 else "")

    def send(self, message: Message, snapshot: bytes | None) -> None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._client.is_connected(), _TIMEOUT):
                raise UnreachableError(self.fault, _RETRY)
        # paho repeats an unconfirmed message by itself once it is connected again.
        if not self._unconfirmed or self._unconfirmed[0] is not message:
            sent = self._client.publish(f"{self._root}/events", json.dumps(message), qos=1)
            self._unconfirmed = message, sent.mid
        number = self._unconfirmed[1]
        with self._changed:
            if not self._changed.wait_for(lambda: number in self._receipts, _TIMEOUT):
                raise UnreachableError("it does not confirm messages", _RETRY)
            receipt, self._unconfirmed = self._receipts.pop(number), None
        if receipt.is_failure:
            raise RefusedError(f"it refuses messages: {receipt}")

    def show(self, cameras: Sequence[CameraState]) -> None:
        """Brings the retained topics up to date, and clears those of cameras that are gone."""
        if not self._client.is_connected():
            return
        self._check_receipts()
        wanted: dict[str, str | bytes] = {f"{self._root}/available": "online"}
        for camera, is_online, has_drone, snapshot in cameras:
            topic = f"{self._root}/cameras/{camera.slug}"
            if self._config.home_assistant:
                wanted |= discovery(self._instance, self._root, topic, camera)
            wanted |= {f"{topic}/snapshot": snapshot} if snapshot and self._fits(snapshot) else {}
            wanted[f"{topic}/drone"] = "ON" if has_drone else "OFF"
            wanted[f"{topic}/available"] = "online" if is_online or has_drone else "offline"
        for topic in self._retained.copy() - wanted.keys():
            wanted[topic] = ""
            if topic.endswith("/available"):
                wanted |= {
                    topic.removesuffix("available") + end: "" for end in ("drone", "snapshot")
                }
        shown = self._shown  # which a reconnection replaces
        for topic, state in wanted.items():
            if shown.get(topic) != state:
                shown[topic] = state
                self._states.append(self._client.publish(topic, state, qos=1, retain=True).mid)

    def close(self) -> None:
        if self._client.is_connected() and not self._guest:  # or else the will has said it
            with suppress(RuntimeError):
                goodbye = self._client.publish(f"{self._root}/available", "offline", 1, retain=True)
                goodbye.wait_for_publish(1)
        self._client.disconnect()
        self._client.loop_stop()

    def _fits(self, snapshot: bytes) -> bool:
        """A broker hangs up on a packet over its limit, and paho would send it again for ever."""
        return len(snapshot) + _HEADER_BYTES <= self._max_packet

    def _check_receipts(self) -> None:
        with self._changed:
            receipts = [self._receipts.pop(n, None) for n in self._states]
        self._states = [n for n, r in zip(self._states, receipts, strict=True) if r is None]
        if refusals := [r for r in receipts if r is not None and r.is_failure]:
            self._state_refusal = f"it refuses the cameras' states: {refusals[0]}"
            self._show_again = time.monotonic() + _STATES_AGAIN
        elif time.monotonic() > self._show_again:
            self._state_refusal, self._shown, self._show_again = "", {}, math.inf

    def _new_client(self, protocol: MQTTProtocolVersion) -> Client:
        config, name = self._config, self._instance + ("-test" if self._guest else "")
        client = Client(CallbackAPIVersion.VERSION2, name, protocol=protocol)
        client.reconnect_delay_set(1, 10)
        client.on_connect, client.on_publish = self._connected, self._confirmed
        client.on_message = self._found
        if not self._guest:
            client.will_set(f"{self._root}/available", "offline", qos=1, retain=True)
        if config.username:
            client.username_pw_set(config.username, config.password)
        tls = config.tls or bool(config.ca_file)
        try:
            if tls:
                client.tls_set(config.ca_file or None)
        except OSError as error:
            raise UsageError(f"{config.ca_file}: {cause(error)}") from error
        client.connect_async(config.host, config.port or (8883 if tls else 1883), keepalive=20)
        return client

    def _connected(self, client: Client, _data: Any, _flags: Any, reason: Any, props: Any) -> None:
        self._refusal = f"it refuses the connection: {reason}" if reason.is_failure else ""
        if (
            reason == "Unsupported protocol version"
            and client.protocol == MQTTProtocolVersion.MQTTv5
        ):
            client.loop_stop()
            self._client = self._new_client(MQTTProtocolVersion.MQTTv311)
            self._client.loop_start()
        elif not reason.is_failure and not self._guest:
            self._max_packet = getattr(props, "MaximumPacketSize", math.inf)
            self._shown = {}  # a restarted broker has forgotten them
            for topic in (f"{self._root}/cameras/+/available", discovery_topics(self._instance)):
                client.subscribe(topic)
        with self._changed:
            self._changed.notify_all()

    def _confirmed(self, _client: Client, _data: Any, number: int, reason: Any, _: Any) -> None:
        with self._changed:
            self._receipts[number] = reason
            self._changed.notify_all()

    def _found(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        if message.retain:
            self._retained.add(message.topic)

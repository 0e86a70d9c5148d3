import base64
import json
import socket
import subprocess
import threading
from contextlib import suppress

import pytest

from dronespot.live.alerts.channel import RefusedError, UnreachableError
from dronespot.live.alerts.notify import Notifier
from dronespot.live.alerts.webhook import Webhook
from tests.helpers import run
from tests.live.servers import (
    DIRECT,
    Subscriber,
    certificate,
    free_port,
    mosquitto,
    ntfy,
    program,
    until,
)

JPEG = b"\xff\xd8"


@pytest.fixture
def serve(tmp_path, cleanup):
    def started(kind, *arguments):
        server = kind(tmp_path, *arguments)
        cleanup.callback(server.kill)
        server.start()
        return server

    return started


@pytest.fixture
def listen(closed):
    def subscribed(broker, *arguments):
        listener = closed(Subscriber(broker.port, *arguments))
        until(listener.client.is_connected)
        return listener

    return subscribed


def at(broker):
    return {"host": "127.0.0.1", "port": broker.port}


def test_mqtt_gets_in_order_what_happened_while_it_was_down(
    tmp_path, start, visit, cleanup, listen
):
    broker = mosquitto(tmp_path)
    cleanup.callback(broker.kill)
    first = start(visit, mqtt=at(broker), events={"gap": 1})
    until(lambda: first.messages("end"))
    assert "MQTT broker 127.0.0.1: not connected" in str(first.get("/api/health")["faults"])
    first.close()

    broker.start()
    listener = listen(broker)
    start("gone.mp4", mqtt=at(broker))
    expected = first.messages("online", "new", "update", "offline", "end")
    until(lambda: len(listener.payloads("/events")) > len(expected))
    assert list(map(json.loads, listener.payloads("/events")))[: len(expected)] == expected


def test_sensors_show_the_present_in_a_mute_and_go_with_their_camera(start, visit, serve, listen):
    broker = serve(mosquitto)
    listener = listen(broker)
    running = start({"url": str(visit), "name": "Gate #1/+"}, mqtt=at(broker), events={"gap": 1})
    running.watch.mute.set(600)
    until(lambda: listener.payloads("/drone")[-2:] == [b"ON", b"OFF"])

    sensor, image = map(json.loads, listener.payloads("/config"))
    assert (sensor["device"]["name"], running.messages("new")) == ("Gate #1/+", [])
    assert listener.payloads(sensor["state_topic"]) == listener.payloads("/drone")
    assert listener.payloads(image["image_topic"])[0].startswith(JPEG)
    running.close()
    until(lambda: listener.payloads(sensor["availability"][0]["topic"])[-1] == b"offline")

    start("another.mp4", mqtt=at(broker))
    until(lambda: [p for t, p in dict(listener.received).items() if "gate" in t] == [b""] * 5)


def test_a_refused_publish_is_a_fault(tmp_path, start, serve):
    (tmp_path / "acl").write_text("topic read #\n")
    broker = serve(mosquitto, f"allow_anonymous true\nacl_file {tmp_path / 'acl'}")
    running = start("gone.mp4", mqtt=at(broker))
    until(lambda: "Not authorized" in str(running.get("/api/health")["faults"]))
    with pytest.raises(RefusedError, match="Not authorized"):
        running.watch.alerts.outboxes[-1].channel.send({"type": "test"}, None)


def test_a_snapshot_over_the_brokers_limit_costs_no_alert(start, visit, serve, listen):
    broker = serve(mosquitto, "allow_anonymous true\nmax_packet_size 2500")
    listener = listen(broker)
    start(visit, mqtt=at(broker), events={"gap": 1})
    until(lambda: b'"type": "end"' in b"".join(listener.payloads("/events")))
    assert listener.payloads("/snapshot") == []


def test_a_broker_without_version_5_gets_version_3(start):
    versions = []

    def old_broker():
        with suppress(OSError):
            while len(versions) < 2:
                with server.accept()[0] as client:
                    versions.append(client.recv(999).partition(b"MQTT")[2][0])
                    client.sendall(b"\x20\x02\x00\x01")  # unacceptable protocol version

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=old_broker, daemon=True).start()
        start("gone.mp4", mqtt={"host": "127.0.0.1", "port": server.getsockname()[1]})
        until(lambda: versions == [5, 4])


def test_two_instances_share_a_broker_with_login_and_tls(tmp_path, start, serve, listen):
    (cert, key), users = certificate(tmp_path), tmp_path / "users"
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", users, "me", "pw"], check=True)
    broker = serve(mosquitto, f"certfile {cert}\nkeyfile {key}\npassword_file {users}")

    def log_in(client):
        client.username_pw_set("me", "pw")
        client.tls_set(str(cert))

    listener = listen(broker, log_in)
    login = {"username": "me", "password": "pw", "ca_file": str(cert)}
    for folder in ("first", "second"):
        start("gone.mp4", mqtt=at(broker) | login, folder=folder)

    def states():
        return [p for t, p in listener.received if t.count("/") == 2 and t.endswith("/available")]

    until(lambda: len({topic for topic, _ in listener.received if topic.endswith("/events")}) == 2)
    assert until(lambda: len(states()) >= 2 and states()) == [b"online"] * 2


def test_a_failing_webhook_delays_nothing_and_loses_nothing(start, visit, site):
    hook = site(lambda _: (503, {}, b""))
    running = start(visit, webhook=f"{hook.url}/t0ken?a=b", events={"gap": 1})
    until(lambda: running.messages("end"))
    faults = str(running.get("/api/health")["faults"])
    assert ("503" in faults, "t0ken" in faults) == (True, False)

    received = []
    hook.answer = lambda request: received.append(json.loads(request.body)) or (204, {}, b"")
    expected = running.messages("online", "new", "update", "offline", "end")
    until(lambda: len(received) >= len(expected))
    pictures = [base64.b64decode(m.pop("snapshot")) for m in received if "snapshot" in m]
    assert pictures[0].startswith(JPEG)
    assert received[: len(expected)] == expected
    assert {request.path for request in hook.requests} == {"/t0ken?a=b"}


def test_a_webhook_that_takes_no_picture_gets_the_alert_without(site):
    hook = site(lambda request: (413 if len(request.body) > 99 else 204, {}, b""))
    Webhook(hook.url).send({"type": "new"}, bytes(999))
    assert json.loads(hook.requests[-1].body) == {"type": "new"}


@pytest.mark.parametrize(
    ("status", "headers", "error", "wait"),
    [
        (302, {"Location": "/elsewhere"}, RefusedError, None),
        (404, {}, RefusedError, None),
        (429, {"Retry-After": "90"}, UnreachableError, 90),
        (503, {"Retry-After": "Fri, 31 Dec 2100 23:59:59 GMT"}, UnreachableError, 3600),
        (500, {"Retry-After": "soon"}, UnreachableError, None),
    ],
)
def test_what_a_webhooks_answer_means(site, status, headers, error, wait):
    hook = site(lambda _: (status, headers, b""))
    with pytest.raises(error, match=str(status)) as raised:
        Webhook(hook.url).send({"type": "online"}, None)
    assert (getattr(raised.value, "retry_after", None), len(hook.requests)) == (wait, 1)


def on_the_phone(server):
    with DIRECT.open(f"http://127.0.0.1:{server.port}/sky/json?poll=1") as answer:
        return [json.loads(line) for line in answer]


def test_a_phone_gets_words_the_picture_and_a_link(start, visit, serve):
    server, name = serve(ntfy), "Tor 北\r\nX-Priority: 1"
    camera = {"url": str(visit), "name": name, "loop": True}
    running = start(camera, notify=[f"ntfy://127.0.0.1:{server.port}/sky"])

    [note] = until(lambda: on_the_phone(server))

    assert note["title"].startswith("Drone at Tor 北")
    assert f"{running.url}/#/events/{running.messages('new')[0]['event']['id']}" in note["message"]
    assert DIRECT.open(note["attachment"]["url"]).read().startswith(JPEG)
    assert note.get("priority") != 1


def test_a_service_that_takes_no_picture_gets_the_words(site):
    service = site(lambda request: (400 if JPEG in request.body else 200, {}, b"{}"))
    phone = Notifier(f"ntfy://{service.host}/sky", 1, "")
    new = {"type": "new", "camera": "Gate", "time": 0, "event": {"id": "", "drones": 2, "score": 1}}
    phone.send(new, JPEG)
    phone.send({"type": "missed", "messages": [new] * 9}, None)
    titles = [json.loads(request.body)["title"] for request in service.requests[1:]]
    assert titles == ["2 drones at Gate", "9 late alerts, 9 of drones"]


def test_the_test_alert_tries_every_channel_beside_a_running_watch(
    tmp_path, start, serve, listen, site
):
    server, broker, hook = serve(ntfy), serve(mosquitto), site(lambda _: (404, {}, b""))
    listener, running = listen(broker), start("gone.mp4", mqtt=at(broker))
    until(lambda: listener.payloads("/events"))
    config = f'webhook = "{hook.url}/t0ken"\nmqtt = {{host = "127.0.0.1", port = {broker.port}}}'
    (tmp_path / "watch.toml").write_text(config)
    phones = [f"--notify=ntfy://127.0.0.1:{port}/sky" for port in (server.port, free_port())]

    done = run(
        "watch", "--test-alert", "--config=watch.toml", "--data-dir=data", *phones, cwd=tmp_path
    )

    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.splitlines() == [
        "notify 1 (ntfy): sent",
        "notify 2 (ntfy): failed: sending failed",
        f"the webhook {hook.url}: failed: it refuses messages with status 404",
        "the MQTT broker 127.0.0.1: sent",
    ]
    assert on_the_phone(server)[0]["attachment"]["type"] == "image/jpeg"
    root = f"dronespot/{running.watch.store.instance}"
    until(lambda: b'"test"' in b"".join(listener.payloads(f"{root}/events")))
    assert listener.payloads(f"{root}/available") == [b"online"]

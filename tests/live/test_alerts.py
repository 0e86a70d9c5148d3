import base64
import json
import subprocess
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

from tests.live.servers import Subscriber, mosquitto, program, until

JPEG = b"\xff\xd8"


def test_mqtt_gets_in_order_what_happened_while_it_was_down(tmp_path, watch, visit, cleanup):
    broker = mosquitto(tmp_path)
    cleanup.callback(broker.kill)
    config = f'mqtt = {{host = "127.0.0.1", port = {broker.port}}}\nevents.gap = 1\n'
    watcher = watch(config=config + f'cameras = [{{url = "{visit}", name = "Gate #1/+"}}]')
    until(lambda: watcher.messages("end"))
    watcher.close()

    broker.start()
    listener = cleanup.enter_context(closing(Subscriber(broker.port)))
    until(listener.client.is_connected)
    expected = watcher.messages("online", "new", "update", "offline", "end")
    watcher = watch(config=config + 'cameras = [{url = "gone.mp4", name = "Gate #1/+"}]')
    until(lambda: len(listener.payloads("/events")) > len(expected))

    assert [json.loads(payload) for payload in listener.payloads("/events")][:-1] == expected
    sensor, image = map(json.loads, listener.payloads("/config")[:2])
    assert sensor["device"]["name"] == "Gate #1/+"
    assert listener.payloads(sensor["state_topic"])[-2:] == [b"ON", b"OFF"]
    assert listener.payloads(image["image_topic"])[0].startswith(JPEG)
    watcher.close()
    until(lambda: listener.payloads(sensor["availability"][0]["topic"])[-1] == b"offline")


def test_two_instances_share_a_broker_with_login_and_tls(tmp_path, watch, cleanup):
    key, certificate, users = (tmp_path / name for name in ("key.pem", "cert.pem", "users"))
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate]
    subject = ["-subj", "/CN=broker", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([program("openssl"), *request, *subject], check=True, capture_output=True)
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", users, "me", "pw"], check=True)
    broker = mosquitto(tmp_path, f"certfile {certificate}\nkeyfile {key}\npassword_file {users}")
    cleanup.callback(broker.kill)
    broker.start()

    def log_in(client):
        client.username_pw_set("me", "pw")
        client.tls_set(str(certificate))

    listener = cleanup.enter_context(closing(Subscriber(broker.port, log_in)))
    login = f'username = "me"\npassword = "pw"\nca_file = "{certificate}"'
    for name in ("first", "second"):
        watch(
            "gone.mp4",
            config=f'[mqtt]\nhost = "127.0.0.1"\nport = {broker.port}\n{login}',
            name=name,
        )

    until(lambda: len({topic for topic, _ in listener.received if topic.endswith("/events")}) == 2)
    states = [
        (t, p) for t, p in listener.received if t.count("/") == 2 and t.endswith("/available")
    ]
    assert [payload for _, payload in states] == [b"online"] * len(dict(states)) == [b"online"] * 2


def test_a_failing_webhook_delays_nothing_and_loses_nothing(watch, visit, cleanup):
    received, mended = [], threading.Event()

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            body, working = self.rfile.read(int(self.headers["Content-Length"])), mended.is_set()
            if working:
                received.append((self.path, json.loads(body)))
            self.send_response(204 if working else 503)
            self.end_headers()

    server = cleanup.enter_context(HTTPServer(("127.0.0.1", 0), Hook))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    cleanup.callback(server.shutdown)
    watcher = watch(
        visit, config=f'webhook = "http://127.0.0.1:{server.server_port}/t0ken?a=b"\nevents.gap = 1'
    )
    until(lambda: watcher.messages("end"))
    mended.set()
    until(lambda: any(message["type"] == "end" for _, message in received))

    pictures = [base64.b64decode(m.pop("snapshot")) for _, m in received if "snapshot" in m]
    assert pictures[0].startswith(JPEG)
    assert received == [
        ("/t0ken?a=b", m) for m in watcher.messages("online", "new", "update", "offline", "end")
    ]
    assert "503" in watcher.stderr
    assert "t0ken" not in watcher.stderr

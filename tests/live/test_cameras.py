import socket
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from dronespot import Detections
from dronespot.live.config import CameraConfig, Config, EventConfig
from dronespot.live.watch import Watch
from dronespot.media.sheets import as_jpeg
from dronespot.pipeline.frame_tracker import FrameTracker
from tests.helpers import decode, sky
from tests.live.servers import PASSWORD, Publisher, encoded, mediamtx, until

QUICK = "[events]\ngap = 1\ncool_down = 0\n"


def test_an_rtsp_camera_through_outages_and_a_change_of_size(tmp_path, watch, cleanup):
    server = mediamtx(tmp_path)
    cleanup.callback(server.kill)
    address = f"rtsp://admin:{PASSWORD.replace('!', '%21')}@127.0.0.1:{server.port}/cam"
    watcher = watch(address, config=QUICK)
    until(lambda: watcher.messages("offline"))

    for visits, size in enumerate([(320, 240), (480, 272)], 1):
        films = [
            encoded([sky(*size, drones)[0]] * 10, 10, tmp_path) for drones in ([], [(99, 80, 40)])
        ]
        server.start()
        with closing(Publisher(server.port, films[0], 10)) as camera:
            until(lambda n=visits: len(watcher.messages("online")) == n)
            camera.film = films[1]
            until(lambda n=visits: len(watcher.messages("new")) == n)
            server.kill()
        until(lambda n=visits: len(watcher.messages("end")) == n)

    assert [m["type"] for m in watcher.messages("online", "offline")] == [
        "offline",
        "online",
    ] * 2 + ["offline"]
    clips = [
        decode(tmp_path / f"watcher/dronespot-data/events/{e['id']}.mp4")
        for e in watcher.get("/api/events")
    ]
    assert [clip[0].width for clip in clips] == [480, 320]
    written = [
        path for path in watcher.folder.rglob("*") if path.is_file() and path.suffix != ".toml"
    ]
    everything = b"".join(path.read_bytes() for path in written) + watcher.request("/api/health")[1]
    assert b"s3cret" not in everything


def test_a_server_that_accepts_and_says_nothing_is_offline(watch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        watcher = watch(f"rtsp://127.0.0.1:{silent.getsockname()[1]}/cam")
        until(lambda: watcher.messages("offline"))
        assert not watcher.get("/api/health")["cameras"][0]["online"]


def test_mjpeg_over_http_with_a_zone_to_ignore(watch, cleanup):
    class Mjpeg(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            part = b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + as_jpeg(sky()[0]) + b"\r\n"
            with suppress(OSError):
                while self.wfile.write(part):
                    time.sleep(0.1)

    server = cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Mjpeg))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    cleanup.callback(server.shutdown)
    url = f"http://127.0.0.1:{server.server_port}/video"
    cameras = f'{{url = "{url}", name = "zoned", ignore = [[0.5, 0, 1, 0.5]]}}, {{url = "{url}"}}'
    watcher = watch(config=f"cameras = [{cameras}]")

    until(lambda: watcher.messages("new") and len(watcher.messages("online")) == 2)
    time.sleep(2)
    assert [event["camera"] for event in watcher.get("/api/events")] == ["camera2"]


def test_an_event_and_its_clip_survive_a_kill(watch, visit):
    first = watch(visit)
    [new] = until(lambda: first.messages("new"))
    clip = first.folder / f"dronespot-data/events/{new['event']['id']}.mp4"
    until(lambda: clip.exists() and b"moof" in clip.read_bytes())
    first.close()

    second = watch("missing.mp4")

    [event] = second.get("/api/events")
    assert event["id"] == until(lambda: second.messages("end"))[0]["event"]["id"]
    assert event["start"] <= event["end"]
    assert decode(clip)[0].to_ndarray(format="gray").min() > 150, "it begins before the drone"


@pytest.mark.parametrize("reason", ["muted", "cooling down"])
def test_a_quiet_event_is_stored_but_not_announced(watch, visit, reason):
    cool_down = 0 if reason == "muted" else 600
    camera = f'cameras = [{{url = "{visit}", loop = true}}]'
    watcher = watch(config=f"{camera}\nevents = {{gap = 1, cool_down = {cool_down}}}")
    until(lambda: watcher.messages("new"))
    if reason == "muted":
        assert watcher.request("/api/mute?minutes=5", "POST", X_Dronespot="1")[0] == 204
    until(lambda: len(watcher.get("/api/events")) > 1)
    watcher.process.terminate()
    assert watcher.process.wait() == 0
    assert [message["type"] for message in watcher.messages("new", "end")] == ["new", "end"]


def test_a_slow_detector_gets_the_newest_frames_in_fair_turns(tmp_path, detector, monkeypatch):
    seen, update = [], FrameTracker.update

    def slow(tracker, frame, taken):
        seen.append((tracker, taken))
        time.sleep(0.2)
        return update(tracker, frame, taken)

    monkeypatch.setattr(FrameTracker, "update", slow)
    film = str(encoded([sky()[0]] * 900, 30, tmp_path))
    cameras = tuple(CameraConfig(url=film, name=name) for name in "ab")
    config = Config(
        cameras=cameras, data_dir=str(tmp_path), events=EventConfig(clip_before=0, clip_length=1.5)
    )
    with Watch(config, lambda message: None, detector) as running:
        running.run(lambda: len(seen) >= 30)
        health = running.health()["cameras"]

    trackers, times = zip(*seen[-12:], strict=True)
    assert len(set(trackers[::2])) == len(set(trackers[1::2])) == len(set(trackers)) - 1 == 1
    assert min(b - a for a, b in zip(times[:-2:2], times[2::2], strict=True)) > 0.3  # of the film
    assert min(camera["dropped"] for camera in health) > 50
    assert [len(decode(clip)) <= 47 for clip in tmp_path.glob("events/*.mp4")] == [True, True]


@pytest.mark.parametrize("error", [MemoryError(), OSError(95, "Operation not supported")])
def test_a_camera_whose_frames_fail_costs_only_itself(tmp_path, detector, monkeypatch, error):
    def update(tracker, frame, taken):
        if frame.pyramid.width == 64:
            raise error
        return Detections.of([], [])

    monkeypatch.setattr(FrameTracker, "update", update)
    films = [encoded([sky(side, 64, [])[0]] * 10, 10, tmp_path) for side in (64, 96)]
    cameras = tuple(CameraConfig(url=str(film), name=film.stem, loop=True) for film in films)
    with Watch(Config(cameras=cameras, data_dir=str(tmp_path)), print, detector) as running:
        running.run(lambda: None not in [station.online for station in running.stations])
        bad, good = running.health()["cameras"]
    assert (bad["online"], good["online"]) == (False, True)
    assert "cannot be searched" in bad["fault"]

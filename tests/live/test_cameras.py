import hashlib
import io
import re
import socket
import time
from contextlib import closing
from fractions import Fraction
from itertools import count

import av
import pytest
from PIL import Image

from dronespot.live.cameras import camera as camera_module
from dronespot.media.sheets import as_jpeg
from tests.helpers import decode, flight, sky
from tests.live.servers import PASSWORD, Publisher, encoded, free_port, mediamtx, until
from tests.live.stubs import StubDetector, tracked, whatever_is_dark

JPEG = as_jpeg(sky()[0])


def test_an_rtsp_camera_through_outages_and_a_change_of_size(tmp_path, watch, cleanup):
    server = mediamtx(tmp_path)
    cleanup.callback(server.kill)
    address = f"rtsp://admin:{PASSWORD.replace('!', '%21')}@127.0.0.1:{server.port}/cam"
    watcher = watch(address, config="[events]\ngap = 1\ncool_down = 0\n")
    until(lambda: watcher.messages("offline"))

    for visits, size in enumerate([(320, 240), (480, 272)], 1):
        film = encoded([sky(*size, [(99 + n, 80, 40)])[0] for n in range(10)], 10, tmp_path)
        server.start()
        with closing(Publisher(server.port, film, 10)):
            until(lambda n=visits: len(watcher.messages("new")) == n)
            server.kill()
        until(lambda n=visits: len(watcher.messages("end")) == n)

    until(lambda: watcher.messages("online", "offline")[-1]["type"] == "offline")
    states = [m["type"] for m in watcher.messages("online", "offline")]
    assert states == ["offline", "online"] * 2 + ["offline"]
    folder = watcher.folder / "dronespot-data/events"
    clips = [decode(folder / f"{event['id']}.mp4") for event in watcher.get("/api/events")]
    assert [clip[0].width for clip in clips] == [480, 320]
    written = [p for p in watcher.folder.rglob("*") if p.is_file() and p.suffix != ".toml"]
    everything = b"".join(path.read_bytes() for path in written) + watcher.request("/api/health")[1]
    assert b"s3cret" not in everything


def test_an_event_and_its_clip_survive_a_kill(watch, visit):
    first = watch(config=f'cameras = [{{url = "{visit}", loop = true}}]')
    [new] = until(lambda: first.messages("new"))
    clip = first.folder / f"dronespot-data/events/{new['event']['id']}.mp4"
    until(lambda: clip.exists() and b"moof" in clip.read_bytes())
    first.close()

    second = watch("missing.mp4")

    [event] = second.get("/api/events")
    assert event["id"] == until(lambda: second.messages("end"))[0]["event"]["id"]
    assert event["start"] <= event["end"]
    assert decode(clip)
    second.process.terminate()
    assert second.process.wait() == 0


def mjpeg(first):
    def answer(request):
        def parts():
            yield first
            while True:
                yield b"Content-Type: image/jpeg\r\n\r\n" + JPEG + b"\r\n--frame\r\n"
                time.sleep(0.1)

        return 200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"}, parts()

    return answer


def snapshots_behind_a_digest_login(request):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    given = re.search(r'response="(\w+)"', request.headers.get("Authorization", ""))
    if given and given[1] == md5(md5("me", "cam", "pw"), "n", md5("GET", request.path)):
        return 200, {}, JPEG
    return 401, {"WWW-Authenticate": 'Digest realm="cam", nonce="n"'}, b""


def png_snapshots(request):
    Image.fromarray(sky()[0]).save(png := io.BytesIO(), "PNG")
    return 200, {}, png.getvalue()


def hls(request):
    """Segments of two seconds, from the start of the steady clock."""
    if request.path.endswith(".ts"):
        first, segment = 10 * int(request.path[1:-3]), io.BytesIO()
        with av.open(segment, "w", "mpegts") as container:
            stream = container.add_stream(
                "libx264", 5, {"tune": "zerolatency"}, width=320, height=240
            )
            for n, pixels in enumerate(flight(10), first):
                frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
                frame.pts, frame.time_base = n, Fraction(1, 5)
                container.mux(stream.encode(frame))
        return 200, {}, segment.getvalue()
    first = int(time.monotonic() / 2)
    text = f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-MEDIA-SEQUENCE:{first}\n"
    return 200, {}, (text + "".join(f"#EXTINF:2,\n{first + n}.ts\n" for n in range(3))).encode()


@pytest.mark.parametrize(
    "answer",
    [mjpeg(b"--frame\r\n"), mjpeg(b""), snapshots_behind_a_digest_login, png_snapshots, hls],
    ids=["mjpeg", "mjpeg with no first boundary", "snapshots", "png", "hls"],
)
def test_cameras_over_http_raise_an_event_with_a_clip_for_browsers(site, start, answer):
    running = start(f"http://me:pw@{site(answer).host}/camera")
    [new] = until(lambda: running.messages("new"))
    running.watch.pipelines[0].events.expire()
    status, clip = running.request(f"/api/events/{new['event']['id']}/clip.mp4")
    assert (status, running.messages("offline")) == (200, [])
    assert av.open(io.BytesIO(clip)).streams.video[0].codec_context.name == "h264"


def test_rtmp_and_a_wrong_password(tmp_path, start, cleanup, closed):
    port = free_port()
    server = mediamtx(tmp_path, rtmp=True, rtmpAddress=f"127.0.0.1:{port}")
    cleanup.callback(server.kill)
    server.start()
    closed(Publisher(server.port, encoded(flight(10), 10, tmp_path), 10))
    running = start(
        f"rtmp://127.0.0.1:{port}/cam?user=admin&pass={PASSWORD.replace('@', '%40')}",
        f"rtsp://admin:wrong@127.0.0.1:{server.port}/cam",
    )
    assert until(lambda: running.messages("new"))[0]["camera"] == "camera1"
    until(lambda: "password" in running.get("/api/health")["cameras"][1]["fault"])


@pytest.mark.parametrize(
    ("status", "waits"), [(401, [15, 30, 60, 120, 240, 480, 600]), (503, [1, 2, 4, 8, 10, 10, 10])]
)
def test_it_backs_off_and_most_from_a_wrong_password(site, simulate, status, waits, monkeypatch):
    camera, waited = simulate().pipeline.camera, []
    camera.config = type(camera.config)(url=site(lambda _: (status, {}, b"")).url)

    def wait(seconds):
        waited.append(seconds)
        if len(waited) == len(waits):
            camera.stop()

    monkeypatch.setattr(camera._stopping, "wait", wait)
    camera.start()
    until(lambda: len(waited) == len(waits))
    assert waited == waits


def test_a_stall_costs_no_frames_where_keyframes_are_a_minute_apart(tmp_path, site, start):
    film = tmp_path / "film.ts"
    with av.open(film, "w") as container:
        options = {"g": "600", "tune": "zerolatency", "sc_threshold": "0"}
        stream = container.add_stream("libx264", 10, options, width=320, height=240)
        for pixels in [sky(drones=[])[0]] * 25 + flight(40):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
    with av.open(film) as container:
        ends = [packet.pos for packet in container.demux() if packet.size]

    def parts():
        content, began = film.read_bytes(), time.monotonic()
        for n, (first, last) in enumerate(zip([0, *ends], ends, strict=False)):
            time.sleep(max(0, began + (2.5 if 10 < n < 25 else n / 10) - time.monotonic()))
            yield content[first:last]

    running = start(site(lambda _: (200, {}, parts())).url)
    assert until(lambda: running.messages("new", "offline"))[0]["type"] == "new"


def test_a_server_that_accepts_and_says_nothing_is_offline(start):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        running = start(f"rtsp://127.0.0.1:{silent.getsockname()[1]}/cam")
        assert running.get("/api/health")["faults"]
        until(lambda: running.messages("offline"))


def test_a_camera_is_tried_again_whatever_went_wrong(start, visit, monkeypatch):
    connect, attempts = camera_module.connect, count()

    def failing_once(config):
        return connect(config) if next(attempts) else {}["rtsp://me:s3cret@cam"]

    monkeypatch.setattr(camera_module, "connect", failing_once)
    running = start(visit)
    until(lambda: running.messages("online"))
    assert "s3cret" not in str(running.messages)


@pytest.mark.parametrize("error", [MemoryError(), OSError(95, "Operation not supported")])
def test_a_camera_whose_frames_fail_costs_only_itself(tmp_path, start, error):
    def see(pixels):
        if pixels.shape[1] == 64:
            raise error
        return whatever_is_dark(pixels)

    films = [encoded([sky(side, 64, [(30, 30, 20)])[0]] * 10, 10, tmp_path) for side in (64, 96)]
    running = start(*({"url": str(f), "loop": True} for f in films), detector=StubDetector(see))
    assert until(lambda: running.messages("new"))[0]["camera"] == "camera2"
    assert "camera1 is offline: its frames cannot be" in running.get("/api/health")["faults"][0]


def test_a_slow_detector_gets_the_newest_frames_in_fair_turns(tmp_path, start):
    turns = []

    def slow(pixels):
        turns.append(pixels.shape[1])
        time.sleep(0.2)
        return tracked({})

    films = [encoded([sky(side, 64, [])[0]] * 90, 30, tmp_path) for side in (64, 96)]
    running = start(*({"url": str(f), "loop": True} for f in films), detector=StubDetector(slow))
    until(lambda: len(turns) >= 12)
    assert abs(turns[2:12].count(64) - 5) <= 1
    assert min(camera["dropped"] for camera in running.get("/api/health")["cameras"]) > 20

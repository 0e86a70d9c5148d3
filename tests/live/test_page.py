import base64
import io

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base
from selenium import webdriver

from dronespot.core.boxes import centres, sizes
from dronespot.datasets.recognise import open_dataset, open_unlabelled
from dronespot.evaluation.collect import detected_cases
from dronespot.media.drawing import annotate
from dronespot.media.images import read_image
from tests.helpers import flight, rows, run, sky, write_sky, write_video
from tests.live.servers import program, until

NAME = "<img src=x onerror=alert(1)>"


@pytest.fixture
def browser(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "no-proxy-server"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver


def test_the_page_on_a_phone(tmp_path, watch, visit, browser):
    watcher = watch(config=f'cameras = [{{url = "{visit}", name = "{NAME}"}}]\nevents.gap = 1')
    phone = {"width": 375, "height": 740, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    browser.get(f"http://127.0.0.1:{watcher.port}/")

    def value(selector, attribute):
        return browser.execute_script(f"return document.querySelector('{selector}')?.{attribute}")

    def element(selector):
        return browser.find_element("css selector", selector)

    until(lambda: watcher.messages("new"))
    assert watcher.get("/api/health")["cameras"][0]["drone"] is True
    until(lambda: watcher.messages("end"))
    until(lambda: value("#cameras img", "naturalWidth") == 320)
    until(lambda: value("#events .badge", "textContent.endsWith(' s')"))
    assert element("#events h3").text == element("#cameras h3").text == NAME
    assert value("html", "scrollWidth") == 375

    element("#events .play").click()
    until(lambda: value("#events video", "currentTime"))
    element("#events .dismiss").click()
    until(lambda: value("#events .badge", "textContent") == "not a drone")
    assert len(open_unlabelled(watcher.folder / "dronespot-data/negatives").items) >= 2

    element("#file").send_keys(str(write_sky(tmp_path / "a.jpg", width=400)))
    until(lambda: value("#tried img", "naturalWidth") == 400)
    element("#file").send_keys(str(write_video(tmp_path / "a.avi", flight(25))))
    assert until(lambda: value("#tried video", "duration")) == pytest.approx(1, abs=0.1)
    assert value("#tried video", "videoWidth") == 320
    assert "Traceback" not in watcher.stderr


def test_other_sites_can_neither_read_nor_change_anything(watch):
    watcher = watch("gone.mp4")
    assert watcher.request("/api/events")[0] == 200
    assert watcher.request("/api/events", Host="rebound.example")[0] == 403
    assert watcher.request("/api/mute?minutes=5", "POST")[0] == 403
    assert (
        watcher.request("/api/mute?minutes=5", "OPTIONS", Origin="http://other.example")[0] == 403
    )
    assert watcher.get("/api/health")["muted_until"] == 0
    assert watcher.request("/api/events/..%2Fevents.sqlite/clip.mp4")[0] == 404

    refused = watcher.request("/api/try", "POST", b"words", X_Dronespot="1")
    assert (refused[0], b"/upload" in refused[1]) == (422, False)
    assert watcher.request("/api/try", "POST", b"", X_Dronespot="1", Content_Length=10**9)[0] == 413


def test_a_turned_photo_is_upright_through_every_entry(tmp_path, watch, detector):
    (pixels, [box]), exif = sky(), Image.Exif()
    exif[Base.Orientation] = 6
    Image.fromarray(np.rot90(pixels)).save(photo := tmp_path / "a.jpg", exif=exif, quality=95)
    row = np.concatenate([centres(box), sizes(box)]) / (320, 240, 320, 240)
    (tmp_path / "a.txt").write_text(" ".join(map(str, [0, *row])))

    [listed] = rows(run("detect", tmp_path, "--jsonl", "-").stdout)
    [case] = detected_cases(open_dataset(tmp_path), detector)
    for found in (detector(photo).boxes, case.found.boxes, [listed["detections"][0]["box"]]):
        assert found[0] == pytest.approx(box, abs=5)
    assert case.truth.boxes[0] == pytest.approx(box)
    _, drawn = watch("gone.mp4").request("/api/try", "POST", photo.read_bytes(), X_Dronespot="1")
    assert np.array_equal(
        Image.open(io.BytesIO(drawn)), annotate(read_image(photo), detector(photo))
    )


def test_a_password_guards_every_path(watch):
    watcher = watch("gone.mp4", config='password = "pw"')
    basic = f"Basic {base64.b64encode(b'anyone:pw').decode()}"
    for path in ("/", "/api/health"):
        offers = ["", "Bearer wrong", "Basic !", "Bearer pw", basic]
        assert [watcher.request(path, Authorization=o)[0] for o in offers] == [401] * 3 + [200] * 2

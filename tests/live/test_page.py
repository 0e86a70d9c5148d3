"""The page, in a real browser."""

import os
import threading
import time
from contextlib import suppress

import pytest
from selenium import webdriver
from selenium.common import ElementClickInterceptedException
from selenium.webdriver import ActionChains

from dronespot.live.storage.store import Event, Outage
from tests.helpers import flight, write_sky, write_video
from tests.live.servers import DIRECT, program, until

NAME = "<img src=x onerror=alert(1)>"
PHONE, DESKTOP = (375, 740), (1280, 900)


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, url, size):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1}
        self.driver.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride", metrics | {"mobile": size == PHONE}
        )
        self.driver.get(url)

    def value(self, selector, attribute="textContent"):
        script = f"return document.querySelector(arguments[0])?.{attribute}"
        return self.driver.execute_script(script, selector)

    def says(self, selector, text):
        return until(lambda: text in (self.value(selector) or ""))

    def cards(self):
        return self.value("#events", "querySelectorAll('.event').length")

    def element(self, selector):
        until(lambda: self.value(selector, "checkVisibility()"))
        return self.driver.find_element("css selector", selector)

    def click(self, selector):
        def clicked():
            with suppress(ElementClickInterceptedException):  # by a banner that just came
                self.value(selector, "scrollIntoView({block: 'center'})")
                return self.element(selector).click() is None

        until(clicked)

    def choose(self, selector, value):
        script = "const [field, value] = arguments; field.value = value;"
        script += "field.dispatchEvent(new Event('change', {bubbles: true}))"
        self.driver.execute_script(script, self.element(selector), value)


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    flags = [
        "headless",
        "disable-dev-shm-usage",
        "no-proxy-server",
        "disable-background-networking",
    ]
    flags += ["host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
            yield driver


@pytest.fixture
def page(browser):
    yield Page(browser)
    browser.get("about:blank")
    # Requests are made to fail, and the browser advises against a test's own reading of a canvas.
    log = [entry for entry in browser.get_log("browser") if entry["source"] != "network"]
    assert [entry for entry in log if "willReadFrequently" not in entry["message"]] == []


def past_event(running, seconds_ago, camera="camera1"):
    event = Event.begin(camera)
    event.start = event.last_seen = event.end = time.time() - seconds_ago
    running.watch.store.save(event)
    return event


def test_reviewing_an_event_on_a_phone(start, visit, page):
    running = start({"url": str(visit), "name": NAME}, events={"gap": 1})
    page.open(running.url, PHONE)
    [end] = until(lambda: running.messages("end"))
    until(lambda: page.value("#cameras img", "naturalWidth") == 320)
    until(lambda: page.value(".event .close-up", "naturalWidth"))
    assert page.value("#cameras h3") == NAME
    assert page.value(".event h4") == NAME
    assert page.value("html", "scrollWidth") == 375

    negatives = running.watch.store.folder / "negatives"
    for pressed in ("true", "false"):
        page.click(".event [data-mark=not-a-drone]")
        until(lambda p=pressed: page.value(".event [data-mark=not-a-drone]", "ariaPressed") == p)
        assert any(negatives.iterdir()) == (pressed == "true")

    page.open(f"{running.url}/?from-a-link#/events/{end['event']['id']}", PHONE)
    until(lambda: page.value("#detail video", "currentTime"))
    centre = "getContext('2d').getImageData(160, 160, 1, 1).data[2]"
    until(lambda: 0 < page.value("#detail .magnified", centre) < 120)  # the drone, not the sky
    with DIRECT.open(page.value("#detail .download", "href")) as download:
        day = time.strftime("%Y-%m-%d", time.localtime(end["event"]["start"]))
        assert download.headers.get_filename().startswith(f"img-src-x-onerror-alert-1_{day}_")

    page.click("#detail .delete")
    page.driver.switch_to.alert.accept()
    page.says(".event .badge", "deleted")
    assert running.get("/api/events") == list(running.watch.store.files.folder.iterdir()) == []


def test_the_timeline_filters_goes_back_and_holds_still(start, page):
    running, day = start("gone.mp4"), 86_400
    for n in range(50):
        past_event(running, 600 + n)
    old = past_event(running, 3 * day, "Roof")
    running.watch.store.save_outage(Outage("o", "Roof", old.start - 9, old.start - 1, "no frames"))
    page.open(running.url, DESKTOP)
    until(lambda: page.cards() == 48)
    page.click("#older")
    until(lambda: page.cards() == 51)
    page.says(".day:last-child .outage", "no frames")

    ActionChains(page.driver).move_to_element(page.element(".day:last-child .event")).perform()
    past_event(running, 0)
    page.says("#fresh:not([hidden])", "new")
    until(lambda: page.value("#fresh") != "Show 0 new")
    assert page.cards() == 51

    for name, value in [
        ("camera", "Roof"),
        ("day", time.strftime("%F", time.localtime(old.start))),
    ]:
        page.choose(f"#filters [name={name}]", value)
        until(lambda: page.cards() == 1)
        assert page.value(".event", "dataset.key") == old.id
        page.click("#filters [type=reset]")
        until(lambda: page.cards() == 48)
    page.choose("#filters [name=verdict]", "drone")
    page.says("#no-events:not([hidden])", "No event matches")


def test_zones_settings_and_mutes(start, visit, page):
    running = start({"url": str(visit), "loop": True})
    page.open(f"{running.url}/#/cameras/camera1", DESKTOP)
    until(lambda: page.value("#settings img", "naturalWidth"))
    board, corners = page.element("#settings svg"), [(0.1, 0.1), (0.9, 0.1), (0.5, 0.8)]
    for x, y in [*corners, corners[0]]:
        offset = (x - 0.5) * board.size["width"], (y - 0.5) * board.size["height"]
        ActionChains(page.driver, 0).move_to_element_with_offset(board, *offset).click().perform()
    page.element("#settings [name=threshold]").send_keys("0.7")
    page.click("#settings .primary")

    until(lambda: not page.value("#settings", "open"))
    settings = running.get("/api/cameras/camera1/settings")
    assert settings["threshold"] == 0.7
    assert settings["ignore_polygons"] == [[pytest.approx(corner, abs=0.01) for corner in corners]]

    page.choose("#cameras .mute", "60")
    page.says("#banners", "Alerts of camera1 are muted until")
    assert running.watch.pipelines[0].mute.until == pytest.approx(time.time() + 3600, abs=100)
    page.click("#banners [data-tone=warning] button")
    until(lambda: not running.watch.pipelines[0].mute.until)


def test_faults_failed_requests_and_a_hung_server_say_so(start, visit, page, monkeypatch, cleanup):
    running = start({"url": str(visit), "loop": True, "threshold": 1}, "gone.mp4", password="pw")
    page.open(running.url.replace("//", "//me:pw@") + "/#/events/unknown", DESKTOP)
    page.says("#banners", "camera2 is offline: No such file")
    page.says("#banners", "Could not open this link. No such event.")
    until(lambda: page.value("#cameras .badge") == "live")

    mended, health = threading.Event(), running.watch.health
    cleanup.callback(mended.set)
    monkeypatch.setattr(running.watch, "health", lambda: mended.wait() and health())
    page.says("#banners", "dronespot does not answer. What is shown is not live.")
    assert page.value("#cameras .badge") == "not live"
    mended.set()

    monkeypatch.setattr("dronespot.live.web.auth._offered", lambda request: b"an old one")
    page.says("#banners", "The password is not accepted")


def test_trying_a_file_says_what_it_found(tmp_path, start, detector, page):
    page.open(start("gone.mp4", detector=detector).url + "/#/try", PHONE)
    (tmp_path / "c.jpg").write_text("words")
    outcomes = {
        write_sky(tmp_path / "a.jpg", drones=[]): "a.jpg: no drone.",
        tmp_path / "c.jpg": "c.jpg could not be searched. This file",
        write_video(tmp_path / "b.avi", flight(25)): "b.avi: 1 drone, best score",
    }
    for file, outcome in outcomes.items():
        page.element("#file").send_keys(str(file))
        page.says("#outcome", outcome)
    assert until(lambda: page.value("#tried video", "duration")) == pytest.approx(1, abs=0.1)

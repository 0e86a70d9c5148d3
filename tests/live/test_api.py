import base64
import io
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base

import dronespot
from dronespot.core.boxes import centres, sizes
from dronespot.datasets.recognise import open_dataset
from dronespot.evaluation.collect import detected_cases
from dronespot.live.storage.store import Event
from dronespot.media.drawing import annotate
from dronespot.media.images import read_image
from tests.helpers import rows, run, sky
from tests.live.servers import until


def test_events_are_filtered_and_paged_past_a_thousand(start):
    running = start({"url": "gone.mp4", "name": "North gate"})
    now = round(time.time())
    for n in range(1010):
        camera = "North gate" if n % 2 else "Roof"
        running.watch.store.save(Event(f"e{n}", camera, now - n, now - n, now - n))

    def ids(query):
        return [event["id"] for event in running.get(f"/api/events?{query}")]

    assert ids(f"before={now - 1007}") == ["e1008", "e1009"]
    assert (
        ids(f"camera=North%20gate&after={now - 4}")
        == ids("camera=north-gate&limit=2")
        == ["e1", "e3"]
    )
    assert (
        running.change("/api/events/e5/not-a-drone")
        == running.change("/api/events/e0/drone")
        == 204
    )
    assert [ids("verdict=not-a-drone"), ids("verdict=drone")] == [["e5"], ["e0"]]
    assert (
        running.change("/api/events/e5/not-a-drone", "DELETE")
        == running.change("/api/events/e0", "DELETE")
        == 204
    )
    assert ids("verdict=not-a-drone") == ids("verdict=drone") == []
    assert ids("verdict=unreviewed&limit=5")[::4] == ["e1", "e5"]


def test_a_running_watch_switches_its_model_and_back(tmp_path, start, visit):
    models = tmp_path / "data/models"
    models.mkdir(parents=True)
    (models / "broken.dronespot").write_text("words")
    shutil.copy(
        Path(dronespot.__file__).parent / "models/yolov5s-ngn.dronespot", models / "a.dronespot"
    )
    running = start({"url": str(visit), "loop": True})
    stub = running.watch.models.detector

    for name in ("models/broken.dronespot", "../visit.mp4"):
        assert running.change(f"/api/model?name={name}") == 422
    assert running.change("/api/model?name=models/a.dronespot") == 204
    assert running.watch.models.detector.card.name == "yolov5s-ngn"
    assert running.change("/api/model?name=default") == 204
    assert running.watch.models.detector is stub
    assert running.change("/api/model?name=models/a.dronespot") == 204
    running.close()

    again = start("gone.mp4")
    assert again.get("/api/health")["model"] == "models/a.dronespot"
    again.close()
    (models / "a.dronespot").unlink()
    assert "in place of models/a.dronespot" in str(start("gone.mp4").get("/api/health")["faults"])


def test_a_cameras_threshold_reaches_the_real_detector(start, visit, detector):
    running = start({"url": str(visit), "loop": True, "threshold": 1}, detector=detector)
    until(lambda: running.messages("online"))
    assert running.change("/api/cameras/camera1/settings", "PATCH", {"threshold": 2}) == 422
    assert running.change("/api/cameras/camera1/settings", "PATCH", {"threshold": 0.2}) == 204
    until(lambda: running.messages("new"))
    assert detector.threshold == detector.card.threshold


def test_other_sites_can_neither_read_nor_change_anything(start, detector):
    watcher = start("gone.mp4", detector=detector)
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


def test_a_turned_photo_is_upright_through_every_entry(tmp_path, start, detector):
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
    _, drawn = start("gone.mp4", detector=detector).request(
        "/api/try", "POST", photo.read_bytes(), X_Dronespot="1"
    )
    assert np.array_equal(
        Image.open(io.BytesIO(drawn)), annotate(read_image(photo), detector(photo))
    )


def test_a_password_guards_every_path(start):
    watcher = start("gone.mp4", password="pw")
    basic = f"Basic {base64.b64encode(b'anyone:pw').decode()}"
    for path in ("/", "/api/health"):
        offers = ["", "Bearer wrong", "Basic !", "Bearer pw", basic]
        assert [watcher.request(path, Authorization=o)[0] for o in offers] == [401] * 3 + [200] * 2

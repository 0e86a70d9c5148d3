"""Floors well under the shipped model's figures: they catch a broken model, and pass the next."""

import pytest

from dronespot import NO_TRACK
from dronespot.core.boxes import iou
from dronespot.datasets.pixels import load
from dronespot.datasets.recognise import open_dataset


def test_most_small_drones_in_clutter_are_found(detector, real_data):
    items = open_dataset(real_data / "campus").only(["val"]).items[::5]
    found = [
        (iou(item.boxes(*frame.planes.size), detector(frame.pixels).boxes) > 0.3).any()
        for item, frame in load(items)
    ]
    assert sum(found) > len(found) / 2


def test_towns_and_landscapes_seldom_raise_an_alarm(detector, real_data):
    pictures = sorted((real_data / "backgrounds").glob("**/val/*.jpg"))[::3]
    assert sum(len(detector(picture)) > 0 for picture in pictures) < len(pictures) / 10


@pytest.mark.parametrize("camera", ["clips", "thermal"])
def test_drones_are_tracked_in_visible_and_in_thermal_video(detector, real_data, camera):
    clips = sorted((real_data / camera / "val").glob("drone_*.mp4"))[::12]
    tracked = [
        (result.tracks != NO_TRACK).any() for clip in clips for result in detector.track(clip)
    ]
    assert sum(tracked) > len(tracked) / 3

from dataclasses import replace
from pathlib import Path

import numpy as np

from dronespot import Detections, Result
from dronespot.pipeline.sources import Source
from dronespot.pipeline.summary import Summary


def result(source, time=0.0, scores=(), track=0):
    found = Detections.of([[0, 0, 9, 9]] * len(scores), scores)
    return Result.at(replace(found, tracks=np.full(len(scores), track)), source, 0, time, (9, 9))


def test_a_video_lists_each_drone_from_when_to_when():
    summary, video = Summary(1), Source("a.mp4", Path("a.mp4"))
    for time, score, track in ((1, 0.6, 0), (59.97, 0.7, 1), (3725.3, 0.6, 1)):
        summary.write(video, result("a.mp4", time, [score], track))
    summary.finish(video)
    assert list(summary.lines()) == [
        "a.mp4: 1 drone tracked in 3 frames",
        "  drone #1  from 1:00.0 to 1:02:05.3  best score 0.70",
    ]


def test_a_video_that_was_not_finished_gets_no_all_clear():
    summary = Summary(2)
    summary.write(Source("a.mp4", Path("a.mp4")), result("a.mp4"))
    assert list(summary.lines()) == [
        "a.mp4: unfinished after 1 frame, with no track so far",
        "Not searched to the end: 2 of 2 files.",
    ]


def test_many_pictures_make_a_short_summary():
    summary, still = Summary(1000), Source("a.jpg", Path("a.jpg"))
    for index in range(1000):
        summary.write(still, result(f"{index}.jpg", scores=[0.8] * (index % 2)))
        summary.finish(still)
    lines = list(summary.lines())
    assert lines[0] == "1.jpg: 1 drone, best score 0.80"
    assert lines[20:] == ["and 480 more", "Drones in 500 of 1000 pictures."]


def test_pictures_count_for_any_class_but_not_for_a_look_alike():
    summary = Summary(3, look_alikes=["bird"])
    for label in ("bird", "quadcopter", "drone"):
        found = replace(result("a.jpg", scores=[0.8]), labels=np.array([label]))
        summary.write(Source("a.jpg", Path("a.jpg")), found)
    assert "Drones in 2 of 3 pictures." in summary.lines()

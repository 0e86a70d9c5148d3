import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from dronespot import Detections
from dronespot.datasets.dataset import Item
from dronespot.datasets.recognise import open_dataset
from dronespot.evaluation.case import Case
from dronespot.evaluation.collect import predicted_cases
from dronespot.evaluation.metrics import Scoring
from tests.helpers import write_files

HERE, THERE = [0, 0, 20, 20], [100, 100, 150, 150]


def case(truth, found, scores=None, tracks=None, time=0.0, video=None, name="a.png"):
    found = Detections.of(found, scores or [0.9] * len(found))
    found = replace(found, tracks=np.array(tracks, int)) if tracks else found
    item = Item(Path(name), sequence=video and Path(video))
    return Case(item, time, Detections.of(truth, [1] * len(truth)), found[:0], found)


@pytest.mark.parametrize("seed", range(4))
def test_map_equals_pycocotools(tmp_path, seed):
    rng, labels, results = np.random.default_rng(seed), [], []
    for image in range(1, 13):
        for _ in range(rng.integers(5)):
            box = np.array([*rng.uniform(8, 90, 2), *rng.uniform(12, 40, 2)])
            where = {"image_id": image, "category_id": int(rng.integers(1, 3))}
            crowd = int(rng.random() < 0.15)
            labels.append(
                where | {"id": len(labels) + 1, "bbox": box.tolist(), "area": 1, "iscrowd": crowd}
            )
            for _ in range(rng.choice([0, 1, 2, 120], p=[0.2, 0.4, 0.35, 0.05])):
                guess = (box + rng.normal(0, 2.5, 4)).clip(1).tolist()
                results.append(where | {"bbox": guess, "score": round(rng.random(), 2)})
    images = [{"id": n, "file_name": f"{n}.png"} for n in range(1, 13)]
    categories = [{"id": 1, "name": "drone"}, {"id": 2, "name": "bird"}]
    content = {"info": {}, "images": images, "annotations": labels, "categories": categories}
    write_files(tmp_path / "d", {"gt.json": content} | {i["file_name"]: None for i in images})
    (tmp_path / "results.json").write_text(json.dumps(results))

    truth = COCO(tmp_path / "d/gt.json")
    reference = COCOeval(truth, truth.loadRes(results), "bbox")
    for step in (reference.evaluate, reference.accumulate, reference.summarize):
        step()
    cases = predicted_cases(
        open_dataset(tmp_path / "d"), tmp_path / "results.json", ["drone", "bird"]
    )
    figures = Scoring(list(cases)).figures()
    assert (figures.map50_95, figures.map50) == pytest.approx(tuple(reference.stats[:2]), abs=1e-6)


def test_precision_and_recall_are_read_at_the_best_f1():
    # Ranked: hit, miss, hit, miss, miss; of three labels. F1 peaks after the third, at 2/3.
    cases = [
        case([HERE], [HERE, THERE], [0.9, 0.8]),
        case([HERE], [HERE, THERE], [0.7, 0.2]),
        case([HERE], [THERE], [0.1]),
    ]
    figures = Scoring(cases).figures()
    assert (figures.precision, figures.recall) == pytest.approx((2 / 3, 2 / 3))
    assert figures.suggested_threshold == pytest.approx(0.7)


def test_no_detections_score_zero():
    figures = Scoring([case([HERE], [])]).figures()
    assert (figures.map50, figures.ap_hit, figures.precision, figures.recall) == (0, 0, 0, 0)


def test_a_tight_box_on_a_loose_label_is_a_centre_hit_but_a_huge_one_is_not():
    tight = Scoring([case([THERE], [[120, 120, 130, 130]])]).figures()
    assert (tight.map50, tight.ap_hit) == (0, 1)
    assert Scoring([case([THERE], [[25, 25, 225, 225]])]).figures().ap_hit == 0


def test_sizes_and_groups_are_scored_apart():
    cases = [case([HERE], [], name="sky/a.png"), case([THERE], [THERE], name="town/b.png")]
    figures = Scoring(cases).figures(lambda item: item.media.parent.name)
    assert {k: part.map50 for k, part in figures.by_size.items()} == {
        "16 to 32 px": 0,
        "32 to 64 px": 1,
    }
    assert {k: part.map50 for k, part in figures.by_group.items()} == {"sky": 0, "town": 1}


def test_track_figures_of_a_worked_example():
    seen = [([], []), ([HERE], [0]), ([HERE], [1]), ([HERE, THERE], [1, 2]), ([HERE], [3])]
    cases = [
        case([HERE], boxes, tracks=tracks, time=7.5 * n, video="v.mp4")
        for n, (boxes, tracks) in enumerate(seen)
    ]
    video = Scoring(cases).figures().video
    assert (video.tracked, video.tracked_precision) == (3 / 5, 3 / 4)
    assert (video.false_tracks_per_minute, video.seconds_to_first_detection) == (2, 15)
    assert video.id_switches == 1

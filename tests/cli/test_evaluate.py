import csv
import json
from pathlib import Path

import globox
import motmetrics
import pytest
from pycocotools.coco import COCO

from dronespot.datasets.recognise import open_dataset
from dronespot.datasets.writers import write_dataset
from tests.datasets.examples import BOX, LAYOUTS, ROW
from tests.helpers import flight, rows, run, sky, write_files, write_sky, write_video, write_yolo


def evaluate(*arguments, cwd):
    done = run("evaluate", *arguments, "--json", cwd=cwd)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_model_and_its_results_in_every_format_score_the_same(tmp_path):
    write_dataset(open_dataset(write_yolo(tmp_path / "y", side=160)), tmp_path / "c", "coco")
    labels = "c/annotations/instances_val.json"
    outputs = ["--jsonl", "r.jsonl", "--coco", "r.json", "--coco-ids", labels, "--yolo", "r"]
    assert (
        run("detect", "c/images/val", "--threshold", 0.001, *outputs, cwd=tmp_path).returncode == 0
    )

    direct = evaluate("y", cwd=tmp_path)
    assert (direct["images"], direct["map50"]) == (4, pytest.approx(1))
    for predictions in ("r.jsonl", "r.json", "r"):
        read = evaluate("c", "--predictions", predictions, cwd=tmp_path)
        assert read["map50_95"] == pytest.approx(direct["map50_95"], abs=0.005)
    assert len(COCO(tmp_path / labels).loadRes(str(tmp_path / "r.json")).anns) >= 4
    for row in rows((tmp_path / "r.jsonl").read_text()):
        file, best = tmp_path / "r" / f"{Path(row['source']).stem}.txt", row["detections"][0]
        box = globox.Annotation.from_yolo_v5(file, image_size=(160, 160)).boxes[0]
        assert (*box.ltrb, box.confidence) == pytest.approx((*best["box"], best["score"]), abs=0.02)


def test_a_report_replaces_only_an_earlier_report(tmp_path):
    write_files(tmp_path / "d", LAYOUTS["Roboflow COCO"])
    write_files(tmp_path, {"r.json": [], "mine.html": "<!doctype html><h1>Notes</h1>"})
    call = ["evaluate", "d", "--predictions", "r.json", "--report"]
    names = ["r.html", "r.html", "mine.html"]
    assert [run(*call, name, cwd=tmp_path).returncode for name in names] == [0, 0, 2]
    assert (tmp_path / "mine.html").read_text().endswith("Notes</h1>")


def test_perfect_predictions_on_a_roboflow_export_score_one(tmp_path):
    write_files(tmp_path / "d", LAYOUTS["Roboflow COCO"])
    result = {"image_id": 1, "category_id": 1, "bbox": [80, 30, 40, 40], "score": 0.5}
    write_files(tmp_path, {"r.json": [result], "none.json": []})
    figures = evaluate("d", "--predictions", "r.json", cwd=tmp_path)
    assert [figures[key] for key in ("precision", "recall", "map50", "map50_95")] == [1, 1, 1, 1]
    assert evaluate("d", "--predictions", "none.json", cwd=tmp_path)["map50"] == 0


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"d/labels/train/b.txt": f"0 {ROW}"}, "no drone is labelled"),
        ({"r.jsonl": {"source": "other.png", "detections": []}}, "none of it is about"),
        ({"r.jsonl": "\n{"}, "r.jsonl, line 2"),
    ],
)
def test_what_cannot_be_scored_is_said_plainly(tmp_path, files, message):
    write_files(tmp_path / "d", LAYOUTS["yolo"])
    write_files(tmp_path, {"r.jsonl": ""} | files)
    done = run("evaluate", "d", "--predictions", "r.jsonl", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


def test_the_report_stands_alone_and_keeps_names_as_text(tmp_path):
    name = "<script>x"
    write_files(
        tmp_path,
        {f"d/{n}.png": None for n in (name, "b")} | {f"d/{n}.txt": f"0 {ROW}" for n in (name, "b")},
    )
    guesses = [{"box": b, "score": s, "label": "UAV"} for b, s in (([0, 0, 9, 9], 0.9), (BOX, 0.8))]
    write_files(tmp_path, {"r.jsonl": {"source": "elsewhere/b.png", "detections": guesses}})
    write_files(tmp_path, {"g.csv": "\ufeffFile,Group\r\nb.png,<i>town\r\n"})

    options = ["--predictions", "r.jsonl", "--groups", "g.csv", "--report", "r.html"]
    assert evaluate("d", *options, cwd=tmp_path)["by_group"]["<i>town"]["labels"] == 1

    page = (tmp_path / "r.html").read_text()
    assert page.count("src=") == page.count('src="data:image/jpeg') == 2  # a miss and an alarm
    assert "&lt;script&gt;x.png" in page
    assert "<script" not in page
    assert "<i>" not in page


def test_video_results_load_in_motmetrics_and_as_csv(tmp_path):
    write_video(tmp_path / "=1+1,x.mp4", flight(6))
    write_sky(tmp_path / "still.png")
    outputs = ["--mot", "mot", "--csv", "r.csv", "--jsonl", "r.jsonl"]
    assert run("detect", "=1+1,x.mp4", "still.png", *outputs, cwd=tmp_path).returncode == 0
    last = rows((tmp_path / "r.jsonl").read_text())[5]["detections"][0]["box"]

    tracks = motmetrics.io.loadtxt(tmp_path / "mot/=1+1,x.txt")
    assert tracks.index.tolist() == [(frame, 1) for frame in (3, 4, 5, 6)]
    assert tracks.loc[(6, 1), ["X", "Y"]].tolist() == pytest.approx(last[:2], abs=0.02)
    with (tmp_path / "r.csv").open(encoding="utf-8-sig", newline="") as file:
        table = list(csv.DictReader(file))
    assert [row["source"] for row in table] == ["'=1+1,x.mp4"] * 6 + ["still.png"]
    assert [float(table[5][key]) for key in ("x1", "y1", "x2", "y2")] == last


def test_a_model_is_scored_on_video_with_its_tracks(tmp_path):
    write_video(tmp_path / "v.mp4", flight(10))
    corners = [sky(drones=[(60 + 4 * n, 80, 40)])[1][0] for n in range(10)]
    lines = [f"{n},drone,{x},{y},{u - x},{v - y}" for n, (x, y, u, v) in enumerate(corners)]
    write_files(tmp_path, {"v.csv": "\n".join(["frame,label,x,y,w,h", *lines])})
    video = evaluate(".", cwd=tmp_path)["video"]
    assert (video["tracked"], video["seconds_to_first_detection"]) == pytest.approx((0.8, 0.08))


def frame_row(source, frame, tracks):
    found = [{"box": BOX, "score": 0.9, "label": "drone", "track": track} for track in tracks]
    return json.dumps({"source": source, "frame": frame, "time": 45 * frame, "detections": found})


def test_video_without_labels_gives_false_tracks_an_hour(tmp_path):
    # Two videos of 90 s. One has tracks 1 and 2, the other track 1 and a box without an id.
    seen = {"a/v.mp4": [[1], [1, 2], []], "b/v.mp4": [[None], [], [1]]}
    lines = [frame_row(name, *pair) for name in seen for pair in enumerate(seen[name])]
    write_files(tmp_path, {f"d/{name}": None for name in seen} | {"r.jsonl": "\n".join(lines)})

    figures = evaluate("d", "--predictions", "r.jsonl", "--report", "r.html", cwd=tmp_path)
    assert (figures["video"]["false_tracks"], figures["video"]["false_tracks_per_hour"]) == (3, 60)
    assert figures["by_video"]["b/v.mp4"]["false_tracks_per_hour"] == 40
    page = (tmp_path / "r.html").read_text()
    assert ("<td>False tracks an hour</td><td>60.0</td>" in page, page.count("<img")) == (True, 3)


def test_an_empty_sky_has_no_false_tracks(tmp_path):
    done = run("evaluate", write_files(tmp_path, {"v.mp4": None}))
    assert "False tracks an hour 0.0" in " ".join(done.stdout.split())
    assert "no labels were found" in done.stderr


def test_evaluate_warns_of_surplus_rows_and_takes_an_offset(tmp_path):
    text = "0 0\n1 0\n2 0\n3 1 80 30 40 40 drone\n4 0"
    write_files(tmp_path, {"d/v.mp4": None, "d/v.txt": text, "r.jsonl": frame_row("v.mp4", 1, [1])})
    done = run("evaluate", "d", "--predictions", "r.jsonl", cwd=tmp_path)
    assert "labels for 5 frames, but v.mp4 has 3" in done.stderr
    figures = evaluate("d", "--predictions", "r.jsonl", "--label-offset", -2, cwd=tmp_path)
    assert (figures["map50"], figures["warnings"]) == (1, [])


def test_what_detect_writes_as_yolo_is_read_as_labels(tmp_path):
    write_sky(tmp_path / "still.png")
    write_video(tmp_path / "v.mp4", flight(3))
    outputs = ["--yolo", "labels", "--jsonl", "r.jsonl"]
    assert run("detect", "still.png", "v.mp4", *outputs, cwd=tmp_path).returncode == 0
    items = open_dataset(tmp_path).sound().items
    assert items[0].labels[0].name == "drone"
    for item, row in zip(items, rows((tmp_path / "r.jsonl").read_text()), strict=True):
        found = [value for one in row["detections"] for value in one["box"]]
        assert item.boxes(320, 240).ravel() == pytest.approx(found, abs=0.02)

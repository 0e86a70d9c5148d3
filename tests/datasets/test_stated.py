"""Whatever a label file states is checked or used."""

import math

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base

from dronespot import InputError
from dronespot.datasets.check import warnings
from dronespot.datasets.pixels import load
from dronespot.datasets.recognise import open_dataset
from dronespot.datasets.writers import write_dataset
from dronespot.evaluation.collect import predicted_cases
from dronespot.evaluation.metrics import Scoring
from tests.datasets.examples import BOX, CVAT_BOX, LAYOUTS, coco, cvat_video, frames, voc
from tests.helpers import write_files


def sized(width, height):
    """In each layout that states a size, the drone at BOX in a picture of this one."""
    image = f'<image name="img1/a.jpg" width="{width}" height="{height}">'
    shape = {"label": "drone", "points": [BOX[:2], BOX[2:]]}
    return [
        {"a.xml": voc(width=width, height=height)},
        {"all.json": coco(["a.jpg"], image={"width": width, "height": height})},
        {"a.json": {"shapes": [shape], "imageWidth": width, "imageHeight": height}},
        {"all.xml": f'<annotations>{image}<box label="drone" {CVAT_BOX}/></image></annotations>'},
        {
            "gt/gt.txt": "1,1,81,31,40,40",
            "seqinfo.ini": f"[Sequence]\nimWidth={width}\nimHeight={height}",
        },
    ]


@pytest.mark.parametrize("labels", sized(400, 200))
def test_boxes_shrink_with_their_picture(tmp_path, labels):
    dataset = open_dataset(write_files(tmp_path, {"img1/a.jpg": None} | labels)).sound()
    assert dataset.items[0].boxes(200, 100)[0] == pytest.approx([40, 15, 60, 35])
    assert "is 200x100, but was labelled at 400x200" in dataset.problems[0].message


@pytest.mark.parametrize("labels", [*sized(200, 200), sized(150, 300)[0], sized(100, 50)[0]])
def test_a_size_that_no_resize_explains_is_refused(tmp_path, labels):
    with pytest.raises(InputError, match=r"a\.jpg: is 200x100, but was labelled at"):
        open_dataset(write_files(tmp_path, {"img1/a.jpg": None} | labels)).sound()


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_boxes_drawn_before_an_exif_turn_are_turned(tmp_path, orientation):
    pixels, exif = np.zeros((90, 300, 3), np.uint8), Image.Exif()
    pixels[30:70, 80:120], exif[Base.Orientation] = 255, orientation
    Image.fromarray(pixels).save(tmp_path / "a.png", exif=exif)
    write_files(tmp_path, {"a.xml": voc(width=300, height=90)})
    [(item, frame)] = load(open_dataset(tmp_path).sound().items)
    assert item.boxes(90, 300)[0] == pytest.approx(Image.fromarray(frame.pixels).getbbox())


def cvat(shape):
    return {"all.xml": f'<annotations><image name="a.jpg">{shape}</image></annotations>'}


def attribute(name, value):
    return (
        f"<attributes><attribute><name>{name}</name><value>{value}</value></attribute></attributes>"
    )


HALF_DIAGONAL = 20 * math.sqrt(2)
DIAMOND = [100 - HALF_DIAGONAL, 50 - HALF_DIAGONAL, 100 + HALF_DIAGONAL, 50 + HALF_DIAGONAL]
ROBNDBOX = (
    f"<robndbox><cx>100</cx><cy>50</cy><w>40</w><h>40</h><angle>{math.pi / 4}</angle></robndbox>"
)


@pytest.mark.parametrize(
    ("labels", "box"),
    [
        (
            {"all.json": coco(["a.jpg"], [70, 45, 60, 10], attributes={"rotation": 90})},
            [95, 20, 105, 80],
        ),
        ({"a.xml": voc(more=attribute("rotation", 45))}, DIAMOND),
        ({"a.xml": voc(more=ROBNDBOX)}, DIAMOND),
        (cvat(f'<box label="drone" {CVAT_BOX} rotation="135"/>'), DIAMOND),
        (cvat('<ellipse label="drone" cx="100" cy="50" rx="20" ry="20" rotation="45"/>'), BOX),
        (cvat('<polygon label="drone" points="80,30;120,50;100,70"/>'), BOX),
    ],
)
def test_a_turned_shape_gets_the_upright_box_around_it(tmp_path, labels, box):
    [item] = open_dataset(write_files(tmp_path, {"a.jpg": None} | labels)).sound().items
    assert item.labels[0].box == pytest.approx(box)


def test_mot_takes_its_names_and_rate_from_its_own_files(tmp_path):
    files = frames("img1") | {"gt/labels.txt": "bird\ndrone\n", "seqinfo.ini": "frameRate = 5"}
    write_files(tmp_path, files | {"gt/gt.txt": "2,1,81,31,40,40,1,2,1\n2,2,9,9,9,9,1,1,1"})
    _, (item, frame), _ = load(open_dataset(tmp_path).sound().items)
    assert [(label.name, label.track) for label in item.labels] == [("drone", 1), ("bird", 2)]
    assert frame.time == 0.2
    write_files(tmp_path, {"gt/gt.txt": "2,1,81,31,40,40,1,3,1"})
    with pytest.raises(InputError, match=r"line 1: class 3 is not among the 2 in labels\.txt"):
        open_dataset(tmp_path).sound()


@pytest.mark.parametrize(
    "files",
    [
        LAYOUTS["CVAT for video"],
        {"v.mp4": None, "v.csv": "frame,label,x,y,w,h,Track_ID\n1,drone,80,30,40,40,7"},
        frames("f") | {"all.json": coco(frames("f"), attributes={"track_id": 7})},
        frames("f") | dict.fromkeys(frames("f", "{:06}.xml"), voc(more=attribute("track_id", 7))),
    ],
)
def test_track_ids_are_kept_and_make_pictures_a_video(tmp_path, files):
    items = open_dataset(write_files(tmp_path, files)).sound().items
    assert {label.track for item in items for label in item.labels} == {7}
    assert [item.frame for item in items if item.sequence] == [0, 1, 2]


def test_one_track_in_two_places_is_warned_of(tmp_path):
    write_files(tmp_path, frames("img1") | {"gt/gt.txt": "1,4,81,31,40,40\n1,4,9,9,9,9"})
    assert [p.message for p in warnings(open_dataset(tmp_path))] == [
        "two boxes have the same track id"
    ]


def test_frames_outside_a_cvat_task_are_not_taken_for_empty(tmp_path):
    text = cvat_video().replace("<start_frame>0", "<start_frame>1")
    items = open_dataset(write_files(tmp_path, {"v.mp4": None, "a.xml": text})).sound().items
    assert [item.frame for item in items] == [1, 2]


def test_a_difficult_object_is_neither_a_miss_nor_a_false_alarm(tmp_path):
    files = {f"d/{name}.jpg": None for name in "abc"} | {"d/a.xml": voc()}
    files |= {f"d/{name}.xml": voc(more="<difficult>1</difficult>") for name in "bc"}
    write_files(tmp_path, files)
    write_files(tmp_path, {"r/a.txt": "0 .5 .5 .2 .4 .5", "r/b.txt": "0 .5 .5 .2 .4 .9"})
    write_dataset(open_dataset(tmp_path / "d"), tmp_path / "copy", "coco")
    write_files(tmp_path, {"r/classes.txt": "drone"})
    for name in ("d", "copy"):
        figures = Scoring(
            list(predicted_cases(open_dataset(tmp_path / name), tmp_path / "r"))
        ).figures()
        assert (figures.labels, figures.precision, figures.recall) == (1, 1, 1)


@pytest.mark.parametrize(
    ("rows", "offset", "lefts"),
    [(5, -2, {0: 2, 1: 3, 2: 4}), (3, -2, {0: 2}), (2, 1, {1: 0, 2: 1})],
)
def test_an_offset_moves_the_labels_of_one_video(tmp_path, rows, offset, lefts):
    text = "".join(f"{n} 1 {n} 30 40 40 drone\n" for n in range(rows))
    write_files(
        tmp_path, {"v.mp4": None, "v.txt": text, "w.mp4": None, "w.txt": "2 1 9 9 9 9 drone"}
    )
    dataset = open_dataset(tmp_path, offsets={"v.txt": offset, "x.txt": 1})
    *moved, _, _, last = dataset.items
    assert {item.frame: item.labels[0].box[0] for item in moved} == lefts
    assert (last.frame, len(last.labels)) == (2, 1)
    assert [p.message for p in dataset.problems] == [
        "the label offset for x.txt fits no video or its labels"
    ]

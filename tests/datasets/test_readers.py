import numpy as np
import pytest

from dronespot import InputError
from dronespot.datasets import clips, yolo
from tests.helpers import flight, write_sky, write_video


def read_yolo(folder, labels):
    write_sky(folder / "images/train/a.png", width=200, height=100, drones=[])
    (folder / "labels/train").mkdir(parents=True)
    (folder / "labels/train/a.txt").write_bytes(labels.encode())
    (folder / "data.yaml").write_text("names: [bird, Drone]")
    [example] = yolo.read_yolo(folder, "train")
    return example


@pytest.mark.parametrize(
    "labels",
    [
        "1 0.5 0.5 0.2 0.4",
        "\ufeff1.0\t0.5\t0.5\t0.2\t0.4\r\n\r\n",
        "1 0.4 0.3 0.6 0.5 0.5 0.7\n",
    ],
    ids=["clean", "from Windows", "polygon"],
)
def test_yolo_rows_become_named_pixel_boxes(tmp_path, labels):
    example = read_yolo(tmp_path, labels)
    assert example.names == ("drone",)
    assert example.boxes == pytest.approx(np.array([[80, 30, 120, 70]]))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1 100 50 40 40", "not pixels"),
        ("1 0,5 0,5 0,2 0,4", "0,5"),
        ("2 0.5 0.5 0.2 0.4", "class 2"),
        ("1 0.5 0.5 0.2", "x y width height"),
        ("1 nan 0.5 0.2 0.4", "finite"),
    ],
)
def test_a_bad_yolo_row_is_refused_with_file_and_line(tmp_path, row, cause):
    with pytest.raises(InputError, match=rf"a\.txt, line 2: .*{cause}"):
        read_yolo(tmp_path, f"0 0.5 0.5 0.1 0.1\n{row}")


def test_clip_labels_land_on_their_frames(tmp_path):
    (tmp_path / "train").mkdir()
    write_video(tmp_path / "train/a.mp4", flight(5))
    (tmp_path / "train/a.csv").write_text("frame,label,x,y,w,h\n1,bird,0,0,1,1\n2,drone,1,2,3,4\n")
    examples = list(clips.read_clips(tmp_path, "train", every=2))
    assert [example.names for example in examples] == [(), ("drone",), ()]
    assert examples[1].boxes.tolist() == [[1, 2, 4, 6]]

import json
from contextlib import closing
from pathlib import Path

import pytest

from dronespot import Detections, Result, UsageError
from dronespot.pipeline.sources import Source
from dronespot.pipeline.writers import CocoWriter, CsvWriter, JsonlWriter, refuse_to_overwrite

SOURCE = Source('é "1".jpg', Path('é "1".jpg'))


def coco_writer(path):
    return CocoWriter(path, ["drone"], [SOURCE], None)


@pytest.mark.parametrize("count", [0, 1, 2])
@pytest.mark.parametrize("writer", [JsonlWriter, CsvWriter, coco_writer])
def test_earlier_results_may_be_replaced_unless_they_are_an_input(tmp_path, writer, count):
    path, found = tmp_path / "results", Detections.of([[0, 0, 9, 9]] * count, [0.5] * count)
    with closing(writer(path)) as output:
        output.write(SOURCE, Result.at(found, SOURCE.path, 0, 0.0, (9, 9)))
    refuse_to_overwrite([path], [])
    with pytest.raises(UsageError, match="would overwrite this input"):
        refuse_to_overwrite([path], [path])


ROW = {"image_id": 1, "category_id": 1, "bbox": [1.5, 2.5, 3.5, 4.5], "score": 0.9}


@pytest.mark.parametrize(
    "content",
    [
        "frame,x1,y1,x2,y2,label\n0,1,2,3,4,drone\n",
        "\ufeffsource,frame,time,x1,y1,x2,y2,score,label,track,checked\r\n",
        json.dumps({"images": [], "annotations": [], "categories": []}),
        json.dumps([ROW]),  # another detector's
        json.dumps([ROW], indent=0),
        json.dumps({"source": "a.jpg", "boxes": []}),
        "[]\nnotes",
    ],
)
def test_no_other_file_may_be(tmp_path, content):
    (tmp_path / "mine").write_bytes(content.encode())
    with pytest.raises(UsageError, match="mine: would be overwritten"):
        refuse_to_overwrite([tmp_path / "mine"], [])

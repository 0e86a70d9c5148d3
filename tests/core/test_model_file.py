import json
import pickle
import zipfile

import pytest

from dronespot import Detector, ModelError, UsageError
from dronespot.core.model_file import ModelFile, write_model


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("zipped", [False, True], ids=["pickle", "torch archive"])
def test_a_pickle_is_refused_unopened(tmp_path, zipped):
    payload, path = pickle.dumps(Trap(tmp_path / "sprung")), tmp_path / "best.pt"
    if zipped:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("archive/data.pkl", payload)
    else:
        path.write_bytes(payload)
    with pytest.raises(ModelError, match=r"best\.pt: not a dronespot model"):
        Detector(path)
    assert not (tmp_path / "sprung").exists()


def test_a_bare_onnx_file_is_refused(tmp_path):
    (tmp_path / "other.onnx").write_bytes(ModelFile.open("default").graph("scan", "int8"))
    with pytest.raises(ModelError, match="bare ONNX"):
        Detector(tmp_path / "other.onnx")


def test_a_newer_format_is_refused_as_such(tmp_path):
    with zipfile.ZipFile(tmp_path / "new.dronespot", "w") as archive:
        archive.writestr("card.json", json.dumps({"format_version": 99}))
    with pytest.raises(ModelError, match="format 99 needs a newer dronespot"):
        Detector(tmp_path / "new.dronespot")


def test_a_damaged_graph_names_its_file(tmp_path):
    graphs = {(name, "int8"): b"noise" for name in ("scan", "verify", "expert", "motion")}
    write_model(tmp_path / "bad.dronespot", ModelFile.open("default").card, graphs, b"")
    with pytest.raises(ModelError, match=r"bad\.dronespot: .*cannot compile"):
        Detector(tmp_path / "bad.dronespot")


def test_an_unknown_name_lists_the_shipped_ones():
    with pytest.raises(UsageError, match=r"defualt: .*\(default"):
        Detector("defualt")

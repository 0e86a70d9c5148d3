import json

import pytest

from tests.helpers import run, run_offline


def test_every_stage_is_timed_for_each_precision(tmp_path):
    done = run_offline("bench", "--frames=20", "--json", home=tmp_path, without=["onnxruntime"])
    speeds = json.loads(done.stdout)["speeds"]
    assert [(one["device"], one["precision"]) for one in speeds] == [
        ("cpu", "int8"),
        ("cpu", "float"),
    ]
    for one in speeds:
        assert list(one["stages"]) == [
            "decode",
            "camera motion",
            "scan",
            "motion",
            "verify",
            "expert",
        ]
        assert one["cameras"] == pytest.approx(0.08 * one["full_scan_fps"] - 0.5, abs=0.5)


def test_help_imports_no_heavy_library(tmp_path):
    done = run_offline("--help", home=tmp_path, without=["av", "numpy", "openvino", "scipy"])
    assert (done.returncode, "bench" in done.stdout) == (0, True)


def test_a_wrong_model_is_refused_at_once():
    done = run("bench", "--model", "nothing")
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

from dronespot.training import narrow

# Rows that differ a thousandfold in size.
WEIGHTS = np.float32(
    np.random.default_rng(0).normal(size=(64, 512)) * np.geomspace(0.01, 10, 64)[:, None]
)
STEPS = np.abs(WEIGHTS).max(axis=1, keepdims=True) / 127


def holding(weights):
    output = helper.make_tensor_value_info("out", TensorProto.FLOAT, weights.shape)
    node = helper.make_node("Identity", ["w"], ["out"])
    graph = helper.make_graph([node], "g", [], [output], [numpy_helper.from_array(weights, "w")])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)


def held(model):
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {})[0]


def test_halves_take_half_the_room_and_keep_three_digits():
    model = narrow.in_halves(holding(WEIGHTS))
    assert model.ByteSize() == pytest.approx(WEIGHTS.nbytes / 2, rel=0.02)
    np.testing.assert_allclose(held(model), WEIGHTS, rtol=1e-3, atol=1e-7)


def test_bytes_take_a_quarter_and_round_each_row_by_its_own_size():
    model = narrow.in_bytes(holding(WEIGHTS))
    assert model.ByteSize() == pytest.approx(WEIGHTS.nbytes / 4, rel=0.02)
    assert (np.abs(held(model) - WEIGHTS) <= 0.501 * STEPS).all()


def test_a_change_of_a_tenth_of_a_step_outlasts_being_stored_again():
    first = narrow.in_bytes(holding(WEIGHTS))
    trained = narrow.from_bytes(first, np.random.default_rng(0))["w"] + STEPS / 10
    change = held(narrow.in_bytes(holding(trained))) - held(first)
    assert (change / STEPS).mean() == pytest.approx(0.1, abs=0.01)

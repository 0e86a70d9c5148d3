import numpy as np
import onnx
import pytest
import torch

from dronespot import ModelError
from dronespot.core.model_file import ModelFile, shipped_models
from dronespot.inference.runtime import compile_graph
from dronespot.networks.scanner import Scanner
from dronespot.networks.table import MODELS
from dronespot.training import convert, export
from dronespot.training.graphs import Scan
from dronespot.training.quantise import quantise

SAMPLES = np.random.default_rng(0).integers(0, 256, (4, 64, 64, 3), np.uint8)


def awake(network):
    """With batch norms set from real activations, or a deep network's output is constant."""
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 0.6
    with torch.no_grad():
        network.train()(torch.from_numpy(SAMPLES))
    return network.eval()


# With the end-to-end tests, which export yolov5s-ngn, these use every kind of block of every model.
@pytest.mark.parametrize(
    "name",
    ["efficientlite-asff", "yolov3-tiny", "yolov5s-mobilenetv3", "yolov5s-shufflenetv2"],
)
def test_an_exported_model_agrees_with_pytorch_at_another_size(name):
    torch.manual_seed(0)
    module = Scan(awake(MODELS[name].build(classes=2)))
    full, _, _ = convert.convert(module, SAMPLES, "scan")
    pixels = np.random.default_rng(1).integers(0, 256, (1, 96, 160, 3), np.uint8)
    with torch.no_grad():
        expected = module(torch.from_numpy(pixels))
    for actual, wanted in zip(compile_graph(full)(pixels), expected, strict=True):
        np.testing.assert_allclose(
            actual, wanted, rtol=1e-2, atol=1e-2 * wanted.abs().mean().item()
        )


def test_scores_that_collapse_in_int8_fail_the_export(monkeypatch):
    def collapse(model, *_):
        last = next(node for node in model.graph.node if "scores" in node.output)
        last.output[0] = "true_scores"
        model.graph.node.append(onnx.helper.make_node("Floor", ["true_scores"], ["scores"]))
        return model

    monkeypatch.setattr(convert, "quantise", collapse)
    with pytest.raises(ModelError, match="INT8 `scan` graph: scores are off by 100%"):
        convert.convert(Scan(Scanner(1)), SAMPLES, "scan")


def test_one_bright_sample_is_enough_to_keep_bright_pixels_apart():
    samples = SAMPLES // 4
    samples[0] = SAMPLES[0]
    model = quantise(Scan(Scanner(1)).to_onnx(), samples)
    first = next(node for node in model.graph.node if node.op_type == "QuantizeLinear")
    [scale] = [tensor for tensor in model.graph.initializer if tensor.name == first.input[1]]
    assert onnx.numpy_helper.to_array(scale) == pytest.approx(1)


@pytest.mark.parametrize("name", shipped_models())
def test_shipped_graphs_name_no_path_of_the_machine_that_made_them(name):
    for precision in ("int8", "float"):
        assert b"site-packages" not in ModelFile.open(name).graph("scan", precision)


@pytest.mark.parametrize(
    ("runs", "told"),
    [
        (
            ["5 minutes on a, b", "70 minutes on a, b", "100 minutes on a, b"],
            ["175 minutes on a, b"],
        ),
        (
            ["5 minutes on a", "1 minutes on b", "2 minutes on b"],
            ["5 minutes on a", "3 minutes on b"],
        ),
        (["5 minutes on a", "1 minutes on a, b"], ["5 minutes on a", "1 minutes on a, b"]),
    ],
)
def test_runs_on_the_same_data_are_told_as_one(runs, told):
    assert export.joined_runs(", after ".join(runs)) == ", after ".join(told)

"""A float graph to INT8, and the check that it still does the same."""

import io
import logging
from contextlib import redirect_stdout

import nncf
import numpy as np
import onnx
from nncf.quantization.advanced_parameters import AdvancedQuantizationParameters, OverflowFix
from nncf.quantization.range_estimator import RangeEstimatorParametersSet

from dronespot.core.arrays import Floats, Pixels
from dronespot.core.errors import ModelError

_WEIGHTED = ("Conv", "Gemm", "MatMul")
_CHOICES = AdvancedQuantizationParameters(
    # Weights of 7 bits, since processors without VNNI saturate on sums of 8-bit products.
    overflow_fix=OverflowFix.ENABLE,
    # The default, the mean of each sample's extremes, clips bright skies and the rare drone.
    activations_range_estimator_params=RangeEstimatorParametersSet.MINMAX,
)


def quantise(model: onnx.ModelProto, samples: Pixels, float_stem: bool = False) -> onnx.ModelProto:
    """Calibrate on the samples. What follows the last weights stays float: boxes need the range.

    `float_stem` is for a network that normalises its input. Rounding that to bytes a second time
    blurs what is only a few grey levels from the sky.
    """
    exact = _tail(model.graph) + (_stem(model.graph) if float_stem else [])
    nncf.set_log_level(logging.ERROR)
    batches = [{"pixels": sample[None]} for sample in samples]
    with redirect_stdout(io.StringIO()):  # its progress bars would land among the results
        quantised: onnx.ModelProto = nncf.quantize(
            model,
            nncf.Dataset(batches),
            preset=nncf.QuantizationPreset.MIXED,
            subset_size=len(batches),
            ignored_scope=nncf.IgnoredScope(names=exact, validate=False),
            advanced_parameters=_CHOICES,
        )
    _make_unsigned(quantised.graph)
    return quantised


def _make_unsigned(graph: onnx.GraphProto) -> None:
    """Shift signed activations by 128: OpenVINO gets them wrong around a concatenation."""
    computed = {name for node in graph.node for name in node.output}
    quantisers = [n for n in graph.node if n.op_type == "QuantizeLinear" and n.input[0] in computed]
    zero_points = {node.input[2] for node in quantisers}
    for tensor in graph.initializer:
        if tensor.name in zero_points and tensor.data_type == onnx.TensorProto.INT8:
            shifted = onnx.numpy_helper.to_array(tensor).astype(int) + 128
            tensor.CopyFrom(onnx.numpy_helper.from_array(shifted.astype(np.uint8), tensor.name))
    del graph.value_info[:]  # which may still state the old type


def _stem(graph: onnx.GraphProto) -> list[str]:
    """The nodes before the second layer with weights."""
    weighted = [index for index, node in enumerate(graph.node) if node.op_type in _WEIGHTED]
    return [node.name for node in graph.node[: weighted[1]]]


def _tail(graph: onnx.GraphProto) -> list[str]:
    """The nodes between the last layers with weights and the outputs."""
    needed = {output.name for output in graph.output}
    names = []
    for node in reversed(graph.node):
        if needed & set(node.output) and node.op_type not in (*_WEIGHTED, "Shape"):
            needed |= set(node.input)
            names.append(node.name)
    return names


def score_error(expected: Floats, actual: Floats, limit: float, what: str) -> float:
    """The mean difference between two graphs' scores, as a share of their mean; at most `limit`."""
    error = float(np.abs(expected - actual).mean() / (expected.mean() + 1e-9))
    if not error <= limit:
        raise ModelError(f"{what}: scores are off by {error:.0%}, over the limit of {limit:.0%}")
    return error

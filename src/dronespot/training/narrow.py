"""A graph's weights in fewer bits, to make its file small. It still computes in float32."""

from collections.abc import Callable

import numpy as np
import onnx
from onnx import helper, numpy_helper

from dronespot.core.arrays import Floats

LEAST_FOR_BYTES = 2**15
"""Weights in a tensor for it to be narrowed. Those of a head are fewer."""

_LEAST_FOR_HALVES = 2**10
_LEVELS = 127
_STORED, _STEP = ".stored", ".step"

_Narrowed = tuple[list[onnx.TensorProto], list[onnx.NodeProto]]


def in_halves(model: onnx.ModelProto) -> onnx.ModelProto:
    def narrow(name: str, weights: Floats) -> _Narrowed:
        stored = numpy_helper.from_array(weights.astype(np.float16), name + _STORED)
        return [stored], [_widen(stored, name)]

    return _replace_weights(model, _LEAST_FOR_HALVES, narrow)


def in_bytes(model: onnx.ModelProto) -> onnx.ModelProto:
    """As whole steps, of a size for each output channel."""

    def narrow(name: str, weights: Floats) -> _Narrowed:
        step = np.abs(weights).max(tuple(range(1, weights.ndim)), keepdims=True) / _LEVELS + 1e-20
        stored = numpy_helper.from_array(np.rint(weights / step).astype(np.int8), name + _STORED)
        steps = f"{name}.steps"
        nodes = [_widen(stored, steps), helper.make_node("Mul", [steps, name + _STEP], [name])]
        return [stored, numpy_helper.from_array(step, name + _STEP)], nodes

    return _replace_weights(model, LEAST_FOR_BYTES, narrow)


def from_bytes(model: onnx.ModelProto, rng: np.random.Generator) -> dict[str, Floats]:
    """The weights that `in_bytes` narrowed, by name, to train on from.

    Each is drawn from the values that round to it. From the middle of that range, the small
    changes of further training would all be rounded away again.
    """
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    weights = {}
    for name in (key.removesuffix(_STEP) for key in arrays if key.endswith(_STEP)):
        stored = arrays[name + _STORED]
        steps = stored + rng.random(stored.shape, np.float32) - 0.5
        weights[name] = steps * arrays[name + _STEP]
    return weights


def _widen(stored: onnx.TensorProto, output: str) -> onnx.NodeProto:
    return helper.make_node("Cast", [stored.name], [output], to=onnx.TensorProto.FLOAT)


def _replace_weights(
    model: onnx.ModelProto, least: int, narrow: Callable[[str, Floats], _Narrowed]
) -> onnx.ModelProto:
    narrowed = onnx.ModelProto()
    narrowed.CopyFrom(model)
    graph = narrowed.graph
    del graph.initializer[:], graph.node[:]
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and np.prod(tensor.dims) >= least:
            tensors, nodes = narrow(tensor.name, numpy_helper.to_array(tensor))
            graph.initializer.extend(tensors)
            graph.node.extend(nodes)
        else:
            graph.initializer.append(tensor)
    graph.node.extend(model.graph.node)
    return narrowed

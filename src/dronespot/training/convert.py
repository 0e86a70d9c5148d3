"""A trained network to its graphs, each checked against the network."""

import numpy as np
import torch

from dronespot.core.arrays import Floats, Pixels
from dronespot.core.model_file import EXPERT, MOTION
from dronespot.inference.runtime import compile_graph
from dronespot.networks.scanner import to_luma
from dronespot.training import narrow
from dronespot.training.graphs import Scan, Verify
from dronespot.training.quantise import quantise, score_error

_MAX_FLOAT_ERROR, _MAX_INT8_ERROR = 0.01, 0.25


def convert(module: Scan | Verify, samples: Pixels, name: str) -> tuple[bytes, bytes, float]:
    """The float graph, the INT8 graph, and its error on samples that did not calibrate it."""
    if isinstance(module, Scan) and module.luma:
        samples = to_luma(torch.from_numpy(samples)).numpy()
    calibration, check = samples[::2], samples[1::2] if len(samples) > 1 else samples
    model = module.to_onnx()
    if name == EXPERT:  # rounding its activations too would save only a third of its time
        full = small = narrow.in_bytes(model).SerializeToString()
    elif name == MOTION:
        full = small = narrow.in_halves(model).SerializeToString()
    else:
        full = narrow.in_halves(model).SerializeToString()
        small = quantise(model, calibration, isinstance(module, Verify)).SerializeToString()
    with torch.inference_mode():
        expected = np.array([module(torch.from_numpy(one[None]))[1].max() for one in check])
    if full is not small:
        score_error(expected, _best_scores(full, check), _MAX_FLOAT_ERROR, f"float `{name}` graph")
    error = score_error(
        expected, _best_scores(small, check), _MAX_INT8_ERROR, f"INT8 `{name}` graph"
    )
    return full, small, error


def _best_scores(onnx: bytes, samples: Pixels) -> Floats:
    graph = compile_graph(onnx)
    return np.array([graph(np.ascontiguousarray(one[None]))[1].max() for one in samples])

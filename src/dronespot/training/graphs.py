"""Trained networks as float ONNX graphs, which take bytes and give `boxes` and `scores`."""

import logging
import warnings
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from dronespot.media.resample import round_up
from dronespot.networks import verifier
from dronespot.networks.anchor_detector import AnchorDetector
from dronespot.networks.scanner import Scanner

_OPSET = 18


class Scan(nn.Module):
    """(1, H, W, 3) to boxes (N, 4) in pixels and scores (N, classes)."""

    def __init__(self, scanner: Scanner | AnchorDetector) -> None:
        super().__init__()
        self.scanner = scanner

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        boxes, scores = self.scanner.propose(self.scanner(pixels))
        return boxes.flatten(0, 1), scores.flatten(0, 1)

    def to_onnx(self) -> onnx.ModelProto:
        # An example whose maps all have odd sides keeps the exporter from assuming even ones.
        sides = (round_up(length, self.scanner.side_multiple) for length in (340, 470))
        return _export(self, (1, *sides, 3), free_axes=(1, 2))


class Verify(nn.Module):
    """(N, size, size, 3) to boxes (N, 4) in shares of the crop and scores (N, classes)."""

    def __init__(self, network: verifier.Verifier) -> None:
        super().__init__()
        self.verifier = network

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        logits, boxes = self.verifier(pixels)
        return boxes, logits.sigmoid()

    def to_onnx(self) -> onnx.ModelProto:
        return _export(self, (2, verifier.SIZE, verifier.SIZE, 3), free_axes=(0,))


def _export(
    graph: nn.Module, shape: tuple[int, ...], free_axes: tuple[int, ...]
) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # about the exporter's own insides
        program = torch.onnx.export(
            graph.eval(),
            (torch.zeros(shape, dtype=torch.uint8),),
            input_names=["pixels"],
            output_names=["boxes", "scores"],
            dynamic_shapes=[dict.fromkeys(free_axes, torch.export.Dim.DYNAMIC)],
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    # The exporter notes stack traces, and with them the paths of the machine that ran it.
    body = model.graph
    parts: list[Any] = [model, body, *body.node, *body.input, *body.output, *body.value_info]
    for part in (*parts, *body.initializer):
        del part.metadata_props[:]
    return model

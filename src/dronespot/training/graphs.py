"""Trained networks as float ONNX graphs, which take bytes and give `boxes` and `scores`."""

import logging
import warnings
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.export import Dim

from dronespot.core.card import MOTION_CROPS
from dronespot.media.resample import round_up
from dronespot.networks import verifier
from dronespot.networks.anchor_detector import AnchorDetector
from dronespot.networks.expert import Expert
from dronespot.networks.motion import MotionNet
from dronespot.networks.scanner import Scanner

_OPSET = 18


class Scan(nn.Module):
    """(1, H, W, channels) to boxes (N, 4) in pixels and scores (N, classes)."""

    def __init__(self, scanner: Scanner | AnchorDetector) -> None:
        super().__init__()
        self.scanner, self.luma = scanner, isinstance(scanner, Scanner) and scanner.luma

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        boxes, scores = self.scanner.propose(self.scanner(pixels))
        return boxes.flatten(0, 1), scores.flatten(0, 1)

    def to_onnx(self) -> onnx.ModelProto:
        multiple = self.scanner.side_multiple
        # An example whose maps all have odd sides keeps the exporter from assuming even ones.
        channels = 1 if self.luma else 3
        shape = 1, round_up(340, multiple), round_up(470, multiple), channels
        if multiple == 1:
            return _export(self, shape, {1: Dim.DYNAMIC, 2: Dim.DYNAMIC})
        rows, columns = (multiple * Dim(name, min=2, max=4096) for name in ("rows", "columns"))
        return _export(self, shape, {1: rows, 2: columns})


class Verify(nn.Module):
    """(N, size, size, 3) to boxes (N, 4) in shares of the crop and scores (N, classes)."""

    def __init__(self, network: verifier.Verifier | Expert | MotionNet) -> None:
        super().__init__()
        self.verifier = network

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        logits, boxes = self.verifier(pixels)
        return boxes, logits.sigmoid()

    def to_onnx(self) -> onnx.ModelProto:
        size = MOTION_CROPS.size if isinstance(self.verifier, MotionNet) else verifier.SIZE
        return _export(self, (2, size, size, 3), {0: Dim.DYNAMIC})


def _export(graph: nn.Module, shape: tuple[int, ...], free_axes: dict[int, Any]) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # about the exporter's own insides
        program = torch.onnx.export(
            graph.eval(),
            (torch.zeros(shape, dtype=torch.uint8),),
            input_names=["pixels"],
            output_names=["boxes", "scores"],
            dynamic_shapes=[free_axes],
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

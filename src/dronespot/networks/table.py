"""The papers' models, each a backbone, a neck and a box loss."""

import pkgutil
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from dronespot.core.errors import UsageError
from dronespot.networks.anchor_detector import AnchorDetector
from dronespot.networks.backbones.cf2 import CF2MC
from dronespot.networks.backbones.csp import CSP
from dronespot.networks.backbones.darknet import DarknetTiny
from dronespot.networks.backbones.efficientlite import EfficientLite
from dronespot.networks.backbones.mobilenetv3 import MobileNetV3
from dronespot.networks.backbones.shufflenetv2 import ShuffleNetV2
from dronespot.networks.necks.asff import PANWithASFF
from dronespot.networks.necks.fpn import FPN
from dronespot.networks.necks.mg import MG
from dronespot.networks.necks.pan import PAN

Part = Callable[..., Any]

BACKBONES: dict[str, Part] = {
    "csp": CSP,
    "cf2-mc": CF2MC,
    "cf2-mc-spp": partial(CF2MC, spp=True),
    "efficientlite": EfficientLite,
    "mobilenetv3": MobileNetV3,
    "shufflenetv2": ShuffleNetV2,
    "darknet-tiny": DarknetTiny,
}
NECKS: dict[str, Part] = {
    "pan": PAN,
    "deep-pan": partial(PAN, last_depth=3),
    "pan-asff": PANWithASFF,
    "mg": MG,
    "fpn": FPN,
}


class Design(NamedTuple):
    """Each part is a name from its table, or an import path such as `my_package.necks:MyNeck`."""

    backbone: str
    neck: str
    box_loss: str

    def build(self, classes: int) -> AnchorDetector:
        backbone = find_part("backbone", self.backbone, BACKBONES)()
        neck = find_part("neck", self.neck, NECKS)(backbone.maps)
        return AnchorDetector(backbone, neck, classes)


MODELS = {
    "yolov5s": Design("csp", "pan", "ciou"),
    "cf2-mc": Design("cf2-mc", "deep-pan", "ciou"),
    "cf2-mc-spp": Design("cf2-mc-spp", "deep-pan", "ciou"),
    "yolov5s-ngn": Design("cf2-mc-spp", "mg", "eiou"),
    "yolov5s-mobilenetv3": Design("mobilenetv3", "pan", "ciou"),
    "yolov5s-shufflenetv2": Design("shufflenetv2", "pan", "ciou"),
    "yolov5s-efficientlite": Design("efficientlite", "pan", "ciou"),
    "yolov5s-asff": Design("csp", "pan-asff", "ciou"),
    "efficientlite-asff": Design("efficientlite", "pan-asff", "siou"),
    "yolov3-tiny": Design("darknet-tiny", "fpn", "ciou"),
}


def find_part(kind: str, name: str, table: Mapping[str, Part]) -> Part:
    if name in table:
        return table[name]
    if ":" not in name:
        raise UsageError(f"no {kind} is called {name}: choose {', '.join(table)}, or module:Name")
    try:
        part: Part = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"the {kind} {name} cannot be imported: {error}") from error
    return part


def count_parameters(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def count_gflops(network: nn.Module, width: int, height: int) -> float:
    """Of convolutions and linear layers, with a multiply-add as two."""
    device = next(network.parameters()).device
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        network.eval()(torch.zeros(1, height, width, 3, dtype=torch.uint8, device=device))
    return round(float(counter.get_total_flops()) / 1e9, 2)


def model_sizes() -> dict[str, tuple[int, float]]:
    """Each model's parameters and GFLOPs, for one class at 640x640."""
    with torch.device("meta"):  # shapes only
        networks = {name: design.build(classes=1) for name, design in MODELS.items()}
    return {name: (count_parameters(n), count_gflops(n, 640, 640)) for name, n in networks.items()}

"""The network that takes a close look at one candidate: what is it, and where exactly?"""

import torch
from torch import Tensor, nn

from dronespot.networks import mobilenet
from dronespot.networks.blocks import ConvNorm, FromBytes

SIZE = 96
"""The side of the crops that it takes."""

_HIDDEN = 256
_CELLS = (SIZE // 32) ** 2


class Verifier(nn.Module):
    """uint8 (B, SIZE, SIZE, 3) to logits (B, classes) and a box (B, 4) in shares of the crop."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.from_bytes = FromBytes()
        self.backbone = mobilenet.MobileNetV4()
        # The stem's edge filters need no tuning, and their gradient is a quarter of a step's time.
        self.backbone.stem.requires_grad_(False)
        self.mix = ConvNorm(mobilenet.CHANNELS, _HIDDEN, 1)
        # Flattened, not pooled: an object in the middle and one at the edge must differ.
        self.logits = nn.Linear(_HIDDEN * _CELLS, classes)
        self.box = nn.Linear(_HIDDEN * _CELLS, 4)
        for layer in (self.logits, self.box):
            nn.init.zeros_(layer.weight)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        features = self.mix(self.backbone(self.from_bytes(crops))).flatten(1) / _CELLS
        raw = self.box(features).float()
        centre, half = 0.5 + raw[:, :2] / 4, raw[:, 2:].exp() / 6
        return self.logits(features).float(), torch.cat([centre - half, centre + half], dim=1)

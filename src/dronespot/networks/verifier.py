"""The network that takes a close look at one candidate: what is it, and where exactly?"""

import torch
from torch import Tensor, nn

from dronespot.networks.backbones import mobilenetv4
from dronespot.networks.blocks import ConvNorm

SIZE = 96
"""The side of the crops that it takes."""

CELLS = (SIZE // 32) ** 2
"""In a backbone's last map."""

_HIDDEN = 256


class FromBytes(nn.Module):
    """uint8 (B, H, W, 3) to float (B, 3, H, W), normalised as for ImageNet."""

    mean: Tensor
    gain: Tensor

    def __init__(self) -> None:
        super().__init__()
        mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]) * 255
        self.register_buffer("mean", mean.view(3, 1, 1), persistent=False)
        self.register_buffer("gain", 1 / deviation.view(3, 1, 1), persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels.float().permute(0, 3, 1, 2) - self.mean) * self.gain


class Verifier(nn.Module):
    """uint8 (B, SIZE, SIZE, 3) to logits (B, classes) and a box (B, 4) in shares of the crop."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.from_bytes = FromBytes()
        self.backbone = mobilenetv4.MobileNetV4()
        self.mix = ConvNorm(mobilenetv4.CHANNELS, _HIDDEN, 1)
        # Flattened, not pooled: an object in the middle and one at the edge must differ.
        self.logits = nn.Linear(_HIDDEN * CELLS, classes)
        self.box = nn.Linear(_HIDDEN * CELLS, 4)
        for layer in (self.logits, self.box):
            nn.init.zeros_(layer.weight)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        features = self.mix(self.backbone(self.from_bytes(crops))).flatten(1) / CELLS
        return self.logits(features).float(), corners(self.box(features).float())


def corners(raw: Tensor) -> Tensor:
    """A box layer's (B, 4) as shares of the crop. Zeros give its middle third."""
    centre, half = 0.5 + raw[:, :2] / 4, raw[:, 2:].exp() / 6
    return torch.cat([centre - half, centre + half], dim=1)

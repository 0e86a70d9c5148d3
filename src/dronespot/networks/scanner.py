"""The network that looks at every pixel: cheap enough for full-size video on two cores."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from dronespot.networks.blocks import ConvNorm, cell_grid, enlarge

STRIDES = (8, 32)
"""Of the two heads: one for small objects and one for large."""

BOX_UNIT = 2.5
"""A head's raw size of 0 means this many strides."""

_WIDTHS = (32, 32, 64, 96, 96)  # at strides 4, 8, 16, 32 and 64
_LUMA = (0.299, 0.587, 0.114)
_PRIOR = 0.01  # the score that an untrained head gives


class Residual(nn.Module):
    """Two 3x3 convolutions added to their input."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = ConvNorm(channels, channels)
        self.second = ConvNorm(channels, channels, act=nn.Identity)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.second(self.first(x)))


class CentreHead(nn.Module):
    """(B, channels, h, w) to centre logits (B, classes, h, w) and raw boxes (B, 4, h, w)."""

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.mix = ConvNorm(channels, channels)
        self.heat = nn.Conv2d(channels, classes, 1)
        self.box = nn.Conv2d(channels, 4, 1)
        self.heat.bias = nn.Parameter(torch.full((classes,), math.log(_PRIOR)))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x = self.mix(x)
        return self.heat(x), self.box(x)


class Scanner(nn.Module):
    """Only dense convolutions and ReLU, which INT8 kernels run near their peak."""

    side_multiple = 1

    def __init__(self, classes: int, luma: bool = False) -> None:
        super().__init__()
        self.luma = luma
        self.stem = ConvNorm(1 if luma else 3, _WIDTHS[0], kernel=4, stride=4)
        self.stages = nn.ModuleList(
            nn.Sequential(ConvNorm(fine, coarse, stride=2), Residual(coarse))
            for fine, coarse in pairwise(_WIDTHS)
        )
        self.laterals = nn.ModuleList(
            ConvNorm(coarse, fine, kernel=1) for fine, coarse in pairwise(_WIDTHS[1:])
        )
        self.small = CentreHead(_WIDTHS[1], classes)
        self.large = CentreHead(_WIDTHS[3], classes)

    def forward(self, pixels: Tensor) -> list[tuple[Tensor, Tensor]]:
        """uint8 (B, H, W, 3), or for a luma scanner also (B, H, W, 1), to each head's output."""
        if self.luma and pixels.shape[3] == 3:
            pixels = to_luma(pixels)
        # The stem has no padding, so its batch norm makes normalising the bytes redundant.
        x = self.stem(pixels.float().permute(0, 3, 1, 2))
        maps = []
        for stage in self.stages:
            x = stage(x)
            maps.append(x)
        for index in reversed(range(len(self.laterals))):
            context = enlarge(self.laterals[index](maps[index + 1]))
            height, width = maps[index].shape[2:]
            maps[index] = maps[index] + context[:, :, :height, :width]
        return [self.small(maps[0]), self.large(maps[2])]

    def propose(self, outputs: list[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
        """Boxes (B, N, 4) and scores (B, N, classes) of all cells; only peaks score above 0."""
        boxes, scores = [], []
        for (heat, raw), stride in zip(outputs, STRIDES, strict=True):
            peaks = heat >= functional.max_pool2d(heat, 3, stride=1, padding=1)
            scores.append((heat.float().sigmoid() * peaks).flatten(2).transpose(1, 2))
            boxes.append(decode(raw.float(), stride).flatten(1, 2))
        return torch.cat(boxes, dim=1), torch.cat(scores, dim=1)


def to_luma(pixels: Tensor) -> Tensor:
    """uint8 (..., 3) to (..., 1)."""
    weights = torch.tensor(_LUMA, device=pixels.device)
    return (pixels * weights).sum(dim=-1, keepdim=True).round().byte()


def decode(raw: Tensor, stride: int) -> Tensor:
    """A head's raw boxes (B, 4, h, w) to corners in pixels (B, h, w, 4)."""
    raw = raw.permute(0, 2, 3, 1)
    centre = (cell_grid(raw.shape[1], raw.shape[2], raw.device) + 0.5 + raw[..., :2]) * stride
    half = raw[..., 2:].exp() * (BOX_UNIT * stride / 2)
    return torch.cat([centre - half, centre + half], dim=-1)

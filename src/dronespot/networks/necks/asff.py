"""Adaptively spatial feature fusion, as Liu and Luo (2022) put it behind the PAN."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from dronespot.networks.blocks import Conv, ConvNorm, Map
from dronespot.networks.necks.pan import PAN

_SQUEEZED = 16


class ASFF(nn.Module):
    """All levels to one of the `target`'s shape, with each pixel choosing its own blend."""

    def __init__(self, maps: Sequence[Map], target: Map) -> None:
        super().__init__()
        self.resize = nn.ModuleList(_resizer(source, target) for source in maps)
        self.squeeze = nn.ModuleList(Conv(target.channels, _SQUEEZED, 1) for _ in maps)
        self.logits = ConvNorm(_SQUEEZED * len(maps), len(maps), 1, act=nn.Identity)
        self.out = Conv(target.channels, target.channels, 3)

    def forward(self, maps: Sequence[Tensor]) -> Tensor:
        alike = [resize(x) for resize, x in zip(self.resize, maps, strict=True)]
        squeezed = [squeeze(x) for squeeze, x in zip(self.squeeze, alike, strict=True)]
        weights = self.logits(torch.cat(squeezed, dim=1)).softmax(dim=1).split(1, dim=1)
        y: Tensor = self.out(sum(w * x for w, x in zip(weights, alike, strict=True)))
        return y


class PANWithASFF(nn.Module):
    def __init__(self, maps: Sequence[Map]) -> None:
        super().__init__()
        self.pan = PAN(maps)
        self.maps = self.pan.maps
        self.fusions = nn.ModuleList(ASFF(self.maps, target) for target in self.maps)

    def forward(self, maps: Sequence[Tensor]) -> list[Tensor]:
        levels = self.pan(maps)
        return [fuse(levels) for fuse in self.fusions]


def _resizer(source: Map, target: Map) -> nn.Module:
    if source.stride == target.stride:
        return nn.Identity()
    if source.stride > target.stride:
        larger = nn.Upsample(scale_factor=source.stride // target.stride)
        return nn.Sequential(Conv(source.channels, target.channels, 1), larger)
    pool = [nn.MaxPool2d(3, stride=2, padding=1)] if target.stride > 2 * source.stride else []
    return nn.Sequential(*pool, Conv(source.channels, target.channels, 3, stride=2))

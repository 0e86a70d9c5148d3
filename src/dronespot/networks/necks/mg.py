"""The neck of YOLOv5s-ngn (Cheng et al., 2024), which merges three scales into one map."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from dronespot.networks.blocks import C3, Conv, Map

_WIDTH, _SQUEEZED, _OUT = 192, 96, 256


class ESA(nn.Module):
    """(B, c, h, w) to the same, each pixel gated by the channels' mean and maximum around it."""

    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(2, 1, 7, padding=3, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        summary = torch.cat([x.mean(dim=1, keepdim=True), x.amax(dim=1, keepdim=True)], dim=1)
        return x * torch.sigmoid(self.conv(summary))


class MG(nn.Module):
    """P3, P4 and P5 to one map of 256 channels at P4's stride."""

    def __init__(self, maps: Sequence[Map]) -> None:
        super().__init__()
        p3, p4, p5 = maps
        self.align = nn.ModuleList(
            [
                nn.Sequential(Conv(p3.channels, _WIDTH, 3, stride=2), ESA()),
                nn.Sequential(Conv(p4.channels, _WIDTH, 1), ESA()),
                nn.Sequential(Conv(p5.channels, _WIDTH, 1), nn.Upsample(scale_factor=2), ESA()),
            ]
        )
        self.squeeze = nn.Linear(3 * _WIDTH, _SQUEEZED)
        self.weigh = nn.ModuleList(nn.Linear(_SQUEEZED, _WIDTH) for _ in maps)
        self.out = C3(_WIDTH, _OUT, depth=2)
        self.maps = [Map(_OUT, p4.stride)]

    def forward(self, maps: Sequence[Tensor]) -> list[Tensor]:
        scales = [align(x) for align, x in zip(self.align, maps, strict=True)]
        summary = self.squeeze(torch.cat([x.mean(dim=(2, 3)) for x in scales], dim=1))
        # The paper's text takes a softmax of each vector; only one across scales weighs scales.
        weights = torch.stack([weigh(summary) for weigh in self.weigh]).softmax(dim=0)
        merged = sum(w[..., None, None] * x for w, x in zip(weights.unbind(), scales, strict=True))
        return [self.out(merged)]

"""The path aggregation network of YOLOv5s."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from dronespot.networks.blocks import C3, Conv, Map, enlarge


class PAN(nn.Module):
    """P3, P4 and P5 to 128, 256 and 512 channels: top-down twice, then bottom-up twice."""

    def __init__(self, maps: Sequence[Map], last_depth: int = 1) -> None:
        super().__init__()
        p3, p4, p5 = maps
        self.narrow5, self.down4 = Conv(p5.channels, 256, 1), C3(256 + p4.channels, 256)
        self.narrow4, self.down3 = Conv(256, 128, 1), C3(128 + p3.channels, 128)
        self.halve3, self.up4 = Conv(128, 128, 3, stride=2), C3(256, 256)
        self.halve4, self.up5 = Conv(256, 256, 3, stride=2), C3(512, 512, last_depth)
        self.maps = [Map(128, p3.stride), Map(256, p4.stride), Map(512, p5.stride)]

    def forward(self, maps: Sequence[Tensor]) -> list[Tensor]:
        p3, p4, p5 = maps
        narrow5 = self.narrow5(p5)
        narrow4 = self.narrow4(self.down4(torch.cat([enlarge(narrow5), p4], dim=1)))
        out3 = self.down3(torch.cat([enlarge(narrow4), p3], dim=1))
        out4 = self.up4(torch.cat([self.halve3(out3), narrow4], dim=1))
        out5 = self.up5(torch.cat([self.halve4(out4), narrow5], dim=1))
        return [out3, out4, out5]

"""The neck of YOLOv3-tiny."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from dronespot.networks.blocks import Conv, Map, enlarge


class FPN(nn.Module):
    """P4 and P5 to 256 and 512 channels, top-down once. P3 is not used."""

    def __init__(self, maps: Sequence[Map]) -> None:
        super().__init__()
        p4, p5 = maps[-2:]
        self.narrow5, self.out5 = Conv(p5.channels, 256, 1), Conv(256, 512, 3)
        self.lateral, self.out4 = Conv(256, 128, 1), Conv(128 + p4.channels, 256, 3)
        self.maps = [Map(256, p4.stride), Map(512, p5.stride)]

    def forward(self, maps: Sequence[Tensor]) -> list[Tensor]:
        p4, narrow5 = maps[-2], self.narrow5(maps[-1])
        joined = torch.cat([enlarge(self.lateral(narrow5)), p4], dim=1)
        return [self.out4(joined), self.out5(narrow5)]

"""The backbone of YOLOv5s-ngn (Cheng et al., 2024)."""

import torch
from torch import Tensor, nn

from dronespot.networks.blocks import SPPF, Conv, Shuffle, Stages

_GROUPS = 4


class F(nn.Sequential):
    """(B, c, h, w) to the same: two grouped convolutions with a shuffle between. No residual."""

    def __init__(self, c: int) -> None:
        super().__init__(
            Conv(c, c, 3, groups=_GROUPS), Shuffle(_GROUPS), Conv(c, c, 3, groups=_GROUPS)
        )


class CF2(nn.Module):
    """(B, c, h, w) to the same. Half of the channels pass n chained F; each F's output is kept."""

    def __init__(self, c: int, n: int) -> None:
        super().__init__()
        self.enter = Conv(c, c, 1)
        self.chain = nn.ModuleList(F(c // 2) for _ in range(n))
        self.leave = Conv((1 + n) * c // 2, c, 1)

    def forward(self, x: Tensor) -> Tensor:
        untouched, half = self.enter(x).chunk(2, dim=1)
        kept = [untouched]
        for f in self.chain:
            half = f(half)
            kept.append(half)
        y: Tensor = self.leave(torch.cat(kept, dim=1))
        return y


class MC(nn.Module):
    """(B, inputs, h, w) to (B, c, h / 2, w / 2): half by max-pooling, half by convolution."""

    def __init__(self, inputs: int, c: int) -> None:
        super().__init__()
        self.pooled = nn.Sequential(nn.MaxPool2d(2), Conv(inputs, c // 2, 1))
        self.strided = Conv(inputs, c // 2, 3, stride=2)

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([self.pooled(x), self.strided(x)], dim=1)


class CF2MC(Stages):
    def __init__(self, spp: bool = False) -> None:
        stem = [Conv(3, 24, 3, stride=2), Conv(24, 48, 3, stride=2), CF2(48, n=1)]
        super().__init__(
            [
                [*stem, MC(48, 96), CF2(96, n=2)],
                [MC(96, 192), CF2(192, n=2)],
                [MC(192, 384), CF2(384, n=1), *([SPPF(384, 384)] if spp else [])],
            ],
            channels=(96, 192, 384),
        )

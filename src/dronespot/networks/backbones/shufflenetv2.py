"""The standard ShuffleNetV2 (Ma et al., 2018).

Liu and Luo give 3.95 M parameters for their model with it, which no reading that was tried reaches.
"""

import torch
from torch import Tensor, nn

from dronespot.networks.blocks import SPPF, ConvNorm, Shuffle, Stages


class Unit(nn.Module):
    """Works on half of the channels; with a stride of 2, both branches take all of them."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        half, self.halving = outputs // 2, stride == 2
        self.side = _separable(inputs, half, stride) if self.halving else nn.Identity()
        self.main = nn.Sequential(
            ConvNorm(inputs if self.halving else half, half, 1), _separable(half, half, stride)
        )
        self.shuffle = Shuffle(2)

    def forward(self, x: Tensor) -> Tensor:
        side, main = (x, x) if self.halving else x.chunk(2, dim=1)
        y: Tensor = self.shuffle(torch.cat([self.side(side), self.main(main)], dim=1))
        return y


class ShuffleNetV2(Stages):
    def __init__(self) -> None:
        stem = [ConvNorm(3, 24, 3, stride=2), nn.MaxPool2d(3, stride=2, padding=1)]
        super().__init__(
            [
                [*stem, *_stage(24, 116, 3)],
                _stage(116, 232, 7),
                [*_stage(232, 464, 3), SPPF(464, 512)],
            ],
            channels=(116, 232, 512),
        )


def _separable(inputs: int, outputs: int, stride: int) -> nn.Module:
    depthwise = ConvNorm(inputs, inputs, 3, stride, groups=inputs, act=nn.Identity)
    return nn.Sequential(depthwise, ConvNorm(inputs, outputs, 1))


def _stage(inputs: int, outputs: int, plain: int) -> list[nn.Module]:
    return [Unit(inputs, outputs, stride=2), *(Unit(outputs, outputs) for _ in range(plain))]

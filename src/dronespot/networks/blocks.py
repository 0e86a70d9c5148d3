"""Layers that several networks share."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

Activation = Callable[..., nn.Module]


class Map(NamedTuple):
    """What a backbone or neck states about each feature map that it gives, finest first."""

    channels: int
    stride: int


class ConvNorm(nn.Module):
    """Convolution without bias, batch norm and activation, which runtimes fuse into one kernel."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 3,
        stride: int = 1,
        groups: int = 1,
        act: Activation = nn.ReLU,
    ) -> None:
        super().__init__()
        padding = (kernel - stride + 1) // 2
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, groups=groups, bias=False)
        self.bn = nn.BatchNorm2d(outputs)
        self.act = act(inplace=True)

    def forward(self, x: Tensor) -> Tensor:
        if self.conv.groups > 1 and torch.is_autocast_enabled("cpu"):
            # The CPU's bfloat16 gradient of a grouped convolution is far slower than its float one.
            with torch.autocast("cpu", enabled=False):
                y = self.conv(x.float()).to(x.dtype)
        else:
            y = self.conv(x)
        activated: Tensor = self.act(self.bn(y))
        return activated


class Conv(ConvNorm):
    """The papers' Conv, which ends in SiLU."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1
    ) -> None:
        super().__init__(inputs, outputs, kernel, stride, groups, nn.SiLU)


class Chain(nn.Sequential):
    """Layers in a row, whose input is added to their output if `residual`."""

    def __init__(self, *layers: nn.Module, residual: bool) -> None:
        super().__init__(*layers)
        self.residual = residual

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = super().forward(x)  # type: ignore[no-untyped-call]
        return x + y if self.residual else y


class C3(nn.Module):
    """Two halves, of which one passes `depth` bottlenecks; then joined and mixed."""

    def __init__(self, inputs: int, outputs: int, depth: int = 1, residual: bool = False) -> None:
        super().__init__()
        half = outputs // 2
        self.deep = nn.Sequential(
            Conv(inputs, half, 1),
            *(
                Chain(Conv(half, half, 1), Conv(half, half, 3), residual=residual)
                for _ in range(depth)
            ),
        )
        self.shallow = Conv(inputs, half, 1)
        self.mix = Conv(2 * half, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.mix(torch.cat([self.deep(x), self.shallow(x)], dim=1))
        return y


class SPPF(nn.Module):
    """A map at half width beside its 5x5, 9x9 and 13x13 maxima, mixed."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.narrow = Conv(inputs, inputs // 2, 1)
        self.mix = Conv(inputs // 2 * 4, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        pooled = [self.narrow(x)]
        for _ in range(3):
            pooled.append(functional.max_pool2d(pooled[-1], 5, stride=1, padding=2))
        y: Tensor = self.mix(torch.cat(pooled, dim=1))
        return y


class Stages(nn.Module):
    """A backbone: (B, 3, H, W) to the outputs of its three stages, at strides 8, 16 and 32."""

    def __init__(self, stages: Sequence[Sequence[nn.Module]], channels: Sequence[int]) -> None:
        super().__init__()
        self.stages = nn.ModuleList(nn.Sequential(*layers) for layers in stages)
        self.maps = [Map(width, 8 << level) for level, width in enumerate(channels)]

    def forward(self, x: Tensor) -> list[Tensor]:
        outputs = []
        for stage in self.stages:
            x = stage(x)
            outputs.append(x)
        return outputs


def cell_grid(height: int, width: int, device: torch.device) -> Tensor:
    """(height, width, 2): each cell's column and row."""
    columns, rows = (torch.arange(n, device=device, dtype=torch.float32) for n in (width, height))
    return torch.stack(torch.meshgrid(columns, rows, indexing="xy"), dim=-1)


def enlarge(x: Tensor, factor: int = 2) -> Tensor:
    return functional.interpolate(x, scale_factor=factor)


class Shuffle(nn.Module):
    """Deals the channels of `groups` groups out in turn. PyTorch's own does not export to ONNX."""

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.groups = groups

    def forward(self, x: Tensor) -> Tensor:
        return torch.unflatten(x, 1, (self.groups, -1)).transpose(1, 2).flatten(1, 2)

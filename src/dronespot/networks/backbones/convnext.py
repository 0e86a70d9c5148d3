"""ConvNeXt-Tiny (Liu et al., 2022). Maps are (B, H, W, C) inside.

Its last three blocks are left out: they hold half of its weights, and a crop gives them nine cells.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

CHANNELS = 768

_STAGES = ((96, 3), (192, 3), (384, 9), (CHANNELS, 0))  # channels and blocks
_EPSILON = 1e-6


class ChannelsLast(nn.Conv2d):
    """A convolution of (B, H, W, C), the layout that layer norms and linear layers take."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class Block(nn.Module):
    """A wide depthwise filter and then a small perceptron at each place, added to the input."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv_dw = ChannelsLast(channels, channels, 7, padding=3, groups=channels)
        self.norm = nn.LayerNorm(channels, _EPSILON)
        self.fc1 = nn.Linear(channels, 4 * channels)
        self.fc2 = nn.Linear(4 * channels, channels)
        self.gamma = nn.Parameter(torch.full((channels,), _EPSILON))

    def forward(self, x: Tensor) -> Tensor:
        places = self.norm(self.conv_dw(x)).flatten(0, 2)  # so ONNX keeps the weights as they are
        y: Tensor = self.fc2(nn.functional.gelu(self.fc1(places)))
        return x + (self.gamma.to(y.dtype) * y).view_as(x)


class Stage(nn.Module):
    def __init__(self, inputs: int, outputs: int, blocks: int) -> None:
        super().__init__()
        self.downsample = nn.Sequential()
        if inputs != outputs:
            self.downsample.extend(
                [nn.LayerNorm(inputs, _EPSILON), ChannelsLast(inputs, outputs, 2, stride=2)]
            )
        self.blocks = nn.Sequential(*(Block(outputs) for _ in range(blocks)))

    def forward(self, x: Tensor) -> Tensor:
        features: Tensor = self.blocks(self.downsample(x))
        return features


class ConvNeXt(nn.Module):
    """(B, 3, H, W) to (B, H / 32, W / 32, CHANNELS)."""

    def __init__(self) -> None:
        super().__init__()
        width = _STAGES[0][0]
        self.stem = nn.Sequential(
            ChannelsLast(3, width, 4, stride=4), nn.LayerNorm(width, _EPSILON)
        )
        inputs = width, *(channels for channels, _ in _STAGES)
        self.stages = nn.Sequential(*(Stage(n, *s) for n, s in zip(inputs, _STAGES, strict=False)))

    def forward(self, x: Tensor) -> Tensor:
        features: Tensor = self.stages(self.stem(x.permute(0, 2, 3, 1)))
        return features

    def load_timm(self, weights: Mapping[str, Tensor]) -> None:
        """Take the weights of a timm `convnext_tiny`, of which the rest is ignored."""
        self.load_state_dict({n: weights[n.replace(".fc", ".mlp.fc")] for n in self.state_dict()})

"""MobileNetV3-Small at half its usual width, as Liu and Luo compare with."""

from torch import Tensor, nn

from dronespot.networks.blocks import SPPF, Activation, Chain, ConvNorm, Stages


class SqueezeExcitation(nn.Module):
    """Scales each channel by a gate that all channels' means decide."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(channels, channels // 4, 1),
            nn.ReLU(),
            nn.Conv2d(channels // 4, channels, 1),
            nn.Hardsigmoid(),
        )

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = x * self.gate(x)
        return y


class Bottleneck(Chain):
    def __init__(
        self,
        inputs: int,
        hidden: int,
        outputs: int,
        kernel: int = 5,
        stride: int = 1,
        act: Activation = nn.Hardswish,
        excite: bool = True,
    ) -> None:
        super().__init__(
            *([ConvNorm(inputs, hidden, 1, act=act)] if hidden != inputs else []),
            ConvNorm(hidden, hidden, kernel, stride, groups=hidden, act=act),
            *([SqueezeExcitation(hidden)] if excite else []),
            ConvNorm(hidden, outputs, 1, act=nn.Identity),
            residual=stride == 1 and inputs == outputs,
        )


class MobileNetV3(Stages):
    def __init__(self) -> None:
        to_p3 = [
            ConvNorm(3, 8, 3, stride=2, act=nn.Hardswish),
            Bottleneck(8, 16, 8, kernel=3, stride=2, act=nn.ReLU),
            Bottleneck(8, 72, 16, kernel=3, stride=2, act=nn.ReLU, excite=False),
            Bottleneck(16, 88, 16, kernel=3, act=nn.ReLU, excite=False),
        ]
        to_p4 = [
            Bottleneck(16, 96, 24, stride=2),
            *(Bottleneck(24, hidden, 24) for hidden in (240, 240, 120, 144)),
        ]
        to_p5 = [
            Bottleneck(24, 288, 48, stride=2),
            *(Bottleneck(48, 576, 48) for _ in range(2)),
            SPPF(48, 512),
        ]
        super().__init__([to_p3, to_p4, to_p5], channels=(16, 24, 512))

"""Liu and Luo's backbone: EfficientNet-Lite at half its usual width."""

from torch import nn

from dronespot.networks.blocks import SPPF, Chain, ConvNorm, Stages

# Kernel, stride, expansion, channels, repeats; up to P3, P4 and P5.
_STAGES = (
    ((3, 1, 1, 8, 1), (3, 2, 6, 16, 2), (5, 2, 6, 24, 2)),
    ((3, 2, 6, 40, 3), (5, 1, 6, 56, 3)),
    ((5, 2, 6, 96, 4), (3, 1, 6, 160, 1)),
)


class MBConv(Chain):
    """Widen, filter each channel alone, narrow again. With ReLU6 and no squeeze-excitation."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int, expansion: int) -> None:
        hidden = inputs * expansion
        super().__init__(
            *([ConvNorm(inputs, hidden, 1, act=nn.ReLU6)] if expansion > 1 else []),
            ConvNorm(hidden, hidden, kernel, stride, groups=hidden, act=nn.ReLU6),
            ConvNorm(hidden, outputs, 1, act=nn.Identity),
            residual=stride == 1 and inputs == outputs,
        )


class EfficientLite(Stages):
    def __init__(self) -> None:
        width = 16
        stages: list[list[nn.Module]] = [[ConvNorm(3, width, 3, stride=2, act=nn.ReLU6)], [], []]
        for layers, rows in zip(stages, _STAGES, strict=True):
            for kernel, stride, expansion, channels, repeats in rows:
                layers.append(MBConv(width, channels, kernel, stride, expansion))
                layers += (
                    MBConv(channels, channels, kernel, 1, expansion) for _ in range(1, repeats)
                )
                width = channels
        stages[-1].append(SPPF(width, 512))
        super().__init__(stages, channels=(24, 56, 512))

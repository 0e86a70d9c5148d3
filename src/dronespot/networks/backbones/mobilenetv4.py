"""MobileNetV4-Conv-Small (Qin et al., 2024), up to its last feature map."""

from collections.abc import Mapping

from torch import Tensor, nn

from dronespot.networks.blocks import ConvNorm

CHANNELS = 128


class InvertedBottleneck(nn.Module):
    """The paper's universal inverted bottleneck. A depthwise kernel of 0 leaves that layer out."""

    def __init__(
        self, inputs: int, hidden: int, outputs: int, start: int, middle: int, stride: int = 1
    ) -> None:
        super().__init__()
        self.dw_start = (
            ConvNorm(inputs, inputs, start, groups=inputs, act=nn.Identity)
            if start
            else nn.Identity()
        )
        self.pw_exp = ConvNorm(inputs, hidden, 1)
        self.dw_mid = ConvNorm(hidden, hidden, middle, stride, hidden) if middle else nn.Identity()
        self.pw_proj = ConvNorm(hidden, outputs, 1, act=nn.Identity)
        self.skip = inputs == outputs and stride == 1

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.pw_proj(self.dw_mid(self.pw_exp(self.dw_start(x))))
        return x + y if self.skip else y


class MobileNetV4(nn.Module):
    """(B, 3, H, W) to (B, CHANNELS, H / 32, W / 32)."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = ConvNorm(3, 32, stride=2)
        self.blocks = nn.Sequential(
            nn.Sequential(ConvNorm(32, 32, stride=2), ConvNorm(32, 32, 1)),
            nn.Sequential(ConvNorm(32, 96, stride=2), ConvNorm(96, 64, 1)),
            nn.Sequential(
                InvertedBottleneck(64, 192, 96, start=5, middle=5, stride=2),
                *(InvertedBottleneck(96, 192, 96, start=0, middle=3) for _ in range(4)),
                InvertedBottleneck(96, 384, 96, start=3, middle=0),
            ),
            nn.Sequential(
                InvertedBottleneck(96, 576, 128, start=3, middle=3, stride=2),
                InvertedBottleneck(128, 512, 128, start=5, middle=5),
                InvertedBottleneck(128, 512, 128, start=0, middle=5),
                InvertedBottleneck(128, 384, 128, start=0, middle=5),
                *(InvertedBottleneck(128, 512, 128, start=0, middle=3) for _ in range(2)),
            ),
        )

    def forward(self, x: Tensor) -> Tensor:
        features: Tensor = self.blocks(self.stem(x))
        return features

    def load_timm(self, weights: Mapping[str, Tensor]) -> None:
        """Take the weights of a timm `mobilenetv4_conv_small`, whose classifier is ignored."""

        def timm_name(name: str) -> str:
            if name.startswith("stem."):
                return name.replace("stem.conv", "conv_stem").replace("stem.bn", "bn1")
            return name if name in weights else name.replace(".bn.", ".bn1.")

        self.load_state_dict({name: weights[timm_name(name)] for name in self.state_dict()})

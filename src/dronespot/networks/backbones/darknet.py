"""The backbone of YOLOv3-tiny, with the papers' Conv."""

from torch import nn

from dronespot.networks.blocks import Conv, Stages


class DarknetTiny(Stages):
    def __init__(self) -> None:
        same_size_pool = [nn.ZeroPad2d((0, 1, 0, 1)), nn.MaxPool2d(2, stride=1)]
        super().__init__(
            [
                [Conv(3, 16, 3), *_halve(32), *_halve(64), *_halve(128)],
                _halve(256),
                [*_halve(512), *same_size_pool, Conv(512, 1024, 3)],
            ],
            channels=(128, 256, 1024),
        )


def _halve(width: int) -> list[nn.Module]:
    return [nn.MaxPool2d(2), Conv(width // 2, width, 3)]

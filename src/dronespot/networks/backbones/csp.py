"""The backbone of YOLOv5s, which both papers take as their baseline."""

from torch import nn

from dronespot.networks.blocks import C3, SPPF, Conv, Stages


class CSP(Stages):
    def __init__(self) -> None:
        super().__init__(
            [
                [Conv(3, 32, 6, stride=2), *_stage(64, depth=1), *_stage(128, depth=2)],
                _stage(256, depth=3),
                [*_stage(512, depth=1), SPPF(512, 512)],
            ],
            channels=(128, 256, 512),
        )


def _stage(width: int, depth: int) -> list[nn.Module]:
    return [Conv(width // 2, width, 3, stride=2), C3(width, width, depth, residual=True)]

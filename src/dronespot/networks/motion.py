"""The network that tells a thing in the air from a part of whatever else moves."""

from itertools import pairwise

from torch import Tensor, nn

from dronespot.networks.blocks import ConvNorm
from dronespot.networks.verifier import corners

_LAYERS = ((3, 0), (24, 2), (24, 1), (40, 2), (40, 1), (64, 2))  # channels and stride
_CELLS, _HIDDEN = 4 * 4, 64
_NOISE = 6.0  # grey levels; a plain sky is not stretched beyond this


class MotionNet(nn.Module):
    """uint8 (B, 32, 32, 3), luma now and twice before, to a logit (B, 1) and a box (B, 4)."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(ConvNorm(a, b, stride=stride) for (a, _), (b, stride) in pairwise(_LAYERS))
        )
        self.mix = nn.Sequential(nn.Linear(_LAYERS[-1][0] * _CELLS, _HIDDEN), nn.ReLU())
        self.logits, self.box = nn.Linear(_HIDDEN, 1), nn.Linear(_HIDDEN, 4)
        nn.init.zeros_(self.box.weight)

    def forward(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        x = patches.float().permute(0, 3, 1, 2)
        x = x - x.mean(dim=(2, 3), keepdim=True)  # of each time by itself, as exposure varies
        x = x / (x.abs().mean(dim=(1, 2, 3), keepdim=True) + _NOISE)
        features = self.mix(self.layers(x).flatten(1))
        return self.logits(features).float(), corners(self.box(features).float())

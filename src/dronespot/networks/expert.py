"""The network that gives a second opinion on what the verifier lets through."""

from torch import Tensor, nn

from dronespot.networks.backbones import convnext
from dronespot.networks.verifier import CELLS, FromBytes, corners


class Expert(nn.Module):
    """Takes and gives the same as `Verifier`, with twenty times the work."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.from_bytes = FromBytes()
        self.backbone = convnext.ConvNeXt()
        self.norm = nn.LayerNorm(convnext.CHANNELS)
        self.logits = nn.Linear(convnext.CHANNELS * CELLS, classes)
        self.box = nn.Linear(convnext.CHANNELS * CELLS, 4)
        for layer in (self.logits, self.box):
            nn.init.zeros_(layer.weight)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        features = self.norm(self.backbone(self.from_bytes(crops))).flatten(1)
        return self.logits(features).float(), corners(self.box(features).float())

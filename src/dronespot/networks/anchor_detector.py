"""A backbone, a neck and the anchor head that all the papers' models share."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from dronespot.networks.blocks import Map, cell_grid

ANCHORS_PER_CELL = 3

# Widths and heights in pixels, by the strides of a neck's maps.
_PUBLISHED_ANCHORS: dict[tuple[int, ...], Sequence[Sequence[tuple[int, int]]]] = {
    (8, 16, 32): (
        ((10, 13), (16, 30), (33, 23)),
        ((30, 61), (62, 45), (59, 119)),
        ((116, 90), (156, 198), (373, 326)),
    ),
    (16, 32): (((10, 14), (23, 27), (37, 58)), ((81, 82), (135, 169), (344, 319))),
    (16,): (((70, 20), (116, 32), (154, 48)),),
}
_OBJECT_PRIOR = 0.005


class AnchorHead(nn.Module):
    """Each map to (B, anchors, h, w, 5 + classes): a raw box, objectness, and class logits."""

    anchors: Tensor
    """(levels, anchors, 2), in pixels. They are saved with the weights."""

    def __init__(self, maps: Sequence[Map], classes: int) -> None:
        super().__init__()
        self.strides = tuple(stride for _, stride in maps)
        spread = [[(s * k, s * k) for k in (1.5, 3, 6)] for s in self.strides]
        anchors = _PUBLISHED_ANCHORS.get(self.strides, spread)
        self.register_buffer("anchors", torch.tensor(anchors, dtype=torch.float32))
        bias = torch.tensor([0, 0, 0, 0, math.log(_OBJECT_PRIOR), *[0] * classes])
        self.convs = nn.ModuleList()
        for channels, _ in maps:
            conv = nn.Conv2d(channels, ANCHORS_PER_CELL * len(bias), 1)
            conv.bias = nn.Parameter(bias.repeat(ANCHORS_PER_CELL))
            self.convs.append(conv)

    def forward(self, maps: Sequence[Tensor]) -> list[Tensor]:
        return [
            torch.unflatten(conv(x), 1, (ANCHORS_PER_CELL, -1)).permute(0, 1, 3, 4, 2)
            for conv, x in zip(self.convs, maps, strict=True)
        ]


def decode(raw: Tensor, cells: Tensor, anchors: Tensor, stride: int) -> Tensor:
    """Raw boxes (..., 4) to corners in pixels."""
    doubled = 2 * raw.sigmoid()
    centre = (doubled[..., :2] - 0.5 + cells) * stride
    half = doubled[..., 2:] ** 2 * anchors / 2
    return torch.cat([centre - half, centre + half], dim=-1)


class AnchorDetector(nn.Module):
    def __init__(self, backbone: Any, neck: Any, classes: int) -> None:
        super().__init__()
        self.backbone, self.neck = backbone, neck
        self.head = AnchorHead(neck.maps, classes)
        self.side_multiple: int = max(stride for _, stride in [*backbone.maps, *neck.maps])

    def forward(self, pixels: Tensor) -> list[Tensor]:
        """uint8 (B, H, W, 3), with sides that `side_multiple` divides, to the head's outputs."""
        outputs: list[Tensor] = self.head(
            self.neck(self.backbone(pixels.float().permute(0, 3, 1, 2) / 255))
        )
        return outputs

    def propose(self, outputs: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Boxes (B, N, 4) and scores (B, N, classes) of all anchors."""
        boxes, scores = [], []
        for level, (output, stride) in enumerate(zip(outputs, self.head.strides, strict=True)):
            raw, anchors = output.float(), self.head.anchors[level, :, None, None]
            cells = cell_grid(raw.shape[2], raw.shape[3], raw.device)
            boxes.append(decode(raw[..., :4], cells, anchors, stride).flatten(1, 3))
            objectness, classes = raw[..., 4:5].sigmoid(), raw[..., 5:].sigmoid()
            # A lone class has no loss, so its logit means nothing.
            scores.append(
                (objectness * classes if classes.shape[-1] > 1 else objectness).flatten(1, 3)
            )
        return torch.cat(boxes, dim=1), torch.cat(scores, dim=1)

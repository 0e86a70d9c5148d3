"""Which of a source's training items are set aside for validation."""

from collections import defaultdict
from pathlib import Path

from dronespot.datasets.dataset import Item
from dronespot.training.recipe import Recipe
from dronespot.training.sources import is_held_out

_FEWEST = 3


def hold_out(items: list[Item], recipe: Recipe) -> set[Item]:
    """Whole files where there are enough, or else the end of each video and the last pictures.

    Neighbouring frames are near copies, so a video is cut once and not sampled.
    """
    whole = {item for item in items if is_held_out(item, recipe)}
    if _FEWEST <= len(whole) <= len(items) / 2:
        return whole
    groups: dict[Path | None, list[Item]] = defaultdict(list)
    for item in items:
        groups[item.sequence].append(item)
    ends: set[Item] = set()
    for sequence, group in groups.items():
        count = round(len(group) * recipe.held_out)
        if sequence and recipe.held_out:
            count = max(count, 1)
        first = len(group) - min(count, len(group) // 2)
        ends.update(sorted(group, key=lambda item: item.frame)[first:])
    return ends

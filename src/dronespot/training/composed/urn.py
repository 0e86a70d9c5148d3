"""Weighted random choice."""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

T = TypeVar("T")


class Urn(Generic[T]):
    """Draws items with replacement, each as often as its weight says."""

    def __init__(self, items: Sequence[T], weights: ArrayLike) -> None:
        self.items = items
        self._weights = np.asarray(weights, float)
        self._cumulative = self._weights.cumsum()

    @classmethod
    def of_groups(
        cls,
        groups: Iterable[tuple[float, Sequence[T]]],
        weight: Callable[[T], float] = lambda _: 1.0,
    ) -> "Urn[T]":
        """Each group gets its stated share, however many items it holds."""
        items: list[T] = []
        weights: list[float] = []
        for share, members in groups:
            if share and members:
                own = np.array([weight(member) for member in members])
                items += members
                weights += list(share * own / own.sum())
        return cls(items, weights)

    def __len__(self) -> int:
        return len(self.items)

    def draw(self, rng: np.random.Generator) -> T:
        return self.items[int(self._cumulative.searchsorted(rng.random() * self._cumulative[-1]))]

    def draw_distinct(self, rng: np.random.Generator, count: int) -> list[T]:
        chances = self._weights / self._cumulative[-1]
        chosen = rng.choice(len(self), min(count, len(self)), replace=False, p=chances)
        return [self.items[index] for index in chosen]

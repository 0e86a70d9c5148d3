"""The score of video that shows no drone: how often a track is reported all the same."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from dronespot.core.arrays import Boxes
from dronespot.core.detections import NO_TRACK
from dronespot.datasets.dataset import Item
from dronespot.evaluation.case import Case


class Mistake(NamedTuple):
    item: Item
    box: Boxes
    score: float


@dataclass(frozen=True)
class Rate:
    seconds: float
    false_tracks: int
    false_tracks_per_minute: float
    false_tracks_per_hour: float

    @classmethod
    def of(cls, seconds: float, tracks: int) -> "Rate":
        return cls(seconds, tracks, 60 * tracks / (seconds or 1), 3600 * tracks / (seconds or 1))


@dataclass(frozen=True)
class FalseTrackFigures:
    images: int
    video: Rate
    by_video: dict[str, Rate]


def false_tracks(cases: Iterable[Case]) -> tuple[FalseTrackFigures, list[Mistake]]:
    """The figures, and the best box of each track, highest score first. No case is kept."""
    images, by_video, mistakes = 0, {}, list[Mistake]()
    filmed = (case for case in cases if case.item.sequence)
    for path, frames in groupby(filmed, lambda case: case.item.path_in_dataset):
        best, times = dict[int, Mistake](), []
        for case in frames:
            times.append(case.time)
            found = case.found[case.found.tracks != NO_TRACK]
            for track, box, score in zip(found.tracks, found.boxes, found.scores, strict=True):
                if track not in best or score > best[track].score:
                    best[track] = Mistake(case.item, box, score)
        images += len(times)
        by_video[path.as_posix()] = Rate.of(times[-1] - times[0], len(best))
        mistakes += best.values()
    whole = Rate.of(sum(rate.seconds for rate in by_video.values()), len(mistakes))
    return FalseTrackFigures(images, whole, by_video), sorted(mistakes, key=lambda m: -m.score)

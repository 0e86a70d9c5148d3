"""What matters on video: false tracks, the wait for a first detection, and changes of id."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from statistics import median

from dronespot.core.detections import NO_TRACK
from dronespot.evaluation.case import Case
from dronespot.evaluation.matching import IGNORED, centre_fit, match


@dataclass(frozen=True)
class TrackFigures:
    tracked: float
    """The share of labelled objects that a box with a track id hits."""
    tracked_precision: float
    false_tracks_per_minute: float
    """A track is false if most of its boxes miss."""
    seconds_to_first_detection: float | None
    """The median over videos, from the first label; a video's remainder if nothing hits."""
    id_switches: int
    false_tracks_per_hour: float = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "false_tracks_per_hour", 60 * self.false_tracks_per_minute)


def track_figures(cases: Sequence[Case], threshold: float) -> TrackFigures | None:
    """None if there is no video, or if no detection has a track id."""
    filmed = [case for case in cases if case.item.sequence]
    if not any((case.found.tracks != NO_TRACK).any() for case in filmed):
        return None
    videos = [_Video(list(v), threshold) for _, v in groupby(filmed, lambda c: c.item.sequence)]
    tracks = [outcomes for video in videos for outcomes in video.outcomes.values()]
    hits, waits = sum(map(sum, tracks)), [v.wait for v in videos if v.wait is not None]
    false = sum(2 * sum(outcomes) < len(outcomes) for outcomes in tracks)
    return TrackFigures(
        tracked=hits / max(1, sum(len(case.truth) for case in filmed)),
        tracked_precision=hits / max(1, sum(map(len, tracks))),
        false_tracks_per_minute=60 * false / (sum(video.seconds for video in videos) or 1),
        seconds_to_first_detection=median(waits) if waits else None,
        id_switches=sum(video.switches for video in videos),
    )


class _Video:
    def __init__(self, cases: list[Case], threshold: float) -> None:
        self.outcomes: dict[int, list[bool]] = defaultdict(list)
        self.switches = 0
        self.seconds = cases[-1].time - cases[0].time
        self._followers: dict[int, int] = {}
        hit_times = [case.time for case in cases if self._add(case, threshold)]
        shown = next((case.time for case in cases if case.truth), None)
        self.wait = None if shown is None else min([*hit_times, cases[-1].time]) - shown

    def _add(self, case: Case, threshold: float) -> bool:
        found = case.found[(case.found.tracks != NO_TRACK) & (case.found.scores >= threshold)]
        owners = match(replace(case, found=found), centre_fit)
        for track, owner in zip(found.tracks, owners, strict=True):
            if owner != IGNORED:
                self.outcomes[track].append(bool(owner >= 0))
            # Labels without ids say which object is which only while there is just one.
            if owner >= 0 and (len(case.truth) == 1 or case.truth.tracks[owner] != NO_TRACK):
                identity = case.truth.tracks[owner]
                self.switches += int(self._followers.get(identity, track) != track)
                self._followers[identity] = track
        return bool((owners >= 0).any())

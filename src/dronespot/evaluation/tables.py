"""Figures as rows of text, for the terminal and for the report."""

from collections.abc import Iterator

from dronespot.evaluation.metrics import Figures

Table = list[tuple[str, ...]]
"""The first row is the heading."""


def tables(figures: Figures) -> Iterator[Table]:
    yield [
        (f"{figures.images} images, {figures.labels} labels", ""),
        ("Precision", f"{figures.precision:.3f}"),
        ("Recall", f"{figures.recall:.3f}"),
        ("mAP50", f"{figures.map50:.3f}"),
        ("mAP50-95", f"{figures.map50_95:.3f}"),
        ("Centre-hit AP", f"{figures.ap_hit:.3f}"),
        ("Suggested threshold", f"{figures.suggested_threshold:.3f}"),
    ]
    for title, parts in (("Size", figures.by_size), ("Group", figures.by_group)):
        if parts:
            rows = [
                (n, str(p.labels), f"{p.map50:.3f}", f"{p.ap_hit:.3f}") for n, p in parts.items()
            ]
            yield [(title, "Labels", "mAP50", "Centre-hit AP"), *rows]
    if video := figures.video:
        wait = video.seconds_to_first_detection
        yield [
            ("Tracks", ""),
            ("Share tracked", f"{video.tracked:.3f}"),
            ("Precision of tracks", f"{video.tracked_precision:.3f}"),
            ("False tracks a minute", f"{video.false_tracks_per_minute:.2f}"),
            ("Seconds to first detection", "" if wait is None else f"{wait:.2f}"),
            ("Id switches", str(video.id_switches)),
        ]

"""One picture's or frame's detections, with where and when they were seen."""

from dataclasses import dataclass
from typing import Any

from dronespot.core.detections import NO_TRACK, Detections


@dataclass(frozen=True, eq=False)
class Result(Detections):
    """Holds no pixels, so a whole video's results fit in a list."""

    source: str
    frame: int
    time: float
    width: int
    height: int

    @classmethod
    def at(
        cls, found: Detections, source: str, frame: int, time: float, size: tuple[int, int]
    ) -> "Result":
        return cls(
            found.boxes, found.scores, found.labels, found.tracks, source, frame, time, *size
        )

    def as_dict(self) -> dict[str, Any]:
        """The row that `--jsonl` writes."""
        return {
            "source": self.source,
            "frame": self.frame,
            "time": round(self.time, 6),
            "width": self.width,
            "height": self.height,
            "detections": [
                {
                    "box": box,
                    "score": score,
                    "label": label,
                    "track": None if track == NO_TRACK else track,
                }
                for box, score, label, track in zip(
                    self.boxes.round(2).tolist(),
                    self.scores.round(4).tolist(),
                    self.labels.tolist(),
                    self.tracks.tolist(),
                    strict=True,
                )
            ],
        }

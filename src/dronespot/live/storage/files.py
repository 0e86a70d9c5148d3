"""Events' files. What cannot be written waits in memory."""

import re
import threading
from contextlib import suppress
from pathlib import Path

from dronespot.core.atomic import write_atomically
from dronespot.core.errors import OutputError, cause

MAX_CROPS = 8
_MAX_WAITING_BYTES = 64 * 2**20
_OUR_STEM = re.compile(r"[0-9a-f]{32}(-\d|-h264)?")


def event_of(file: Path) -> str:
    return file.stem.partition("-")[0]


class EventFiles:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.failure = ""
        """Why some files are only in memory."""
        self._waiting: dict[Path, bytes] = {}
        self._lock = threading.Lock()

    def snapshot(self, event: str) -> Path:
        return self.folder / f"{event}.jpg"

    def clip(self, event: str) -> Path:
        return self.folder / f"{event}.mp4"

    def converted_clip(self, event: str) -> Path:
        return self.folder / f"{event}-h264.mp4"

    def boxes(self, event: str) -> Path:
        return self.folder / f"{event}.json"

    def crops(self, event: str) -> list[Path]:
        return [self.folder / f"{event}-{n}.png" for n in range(MAX_CROPS)]

    def of(self, event: str) -> list[Path]:
        single = (self.snapshot, self.clip, self.converted_clip, self.boxes)
        return [*(path(event) for path in single), *self.crops(event)]

    def listed(self, suffix: str) -> list[Path]:
        """The files of this kind that dronespot wrote."""
        return [path for path in self.folder.glob(f"*{suffix}") if _OUR_STEM.fullmatch(path.stem)]

    def read(self, path: Path) -> bytes | None:
        with suppress(OSError):
            return self._waiting.get(path) or path.read_bytes()
        return None

    def write(self, path: Path, content: bytes) -> None:
        with self._lock:
            self._waiting.pop(path, None)
            self._waiting[path] = content
            while sum(map(len, self._waiting.values())) > _MAX_WAITING_BYTES:
                del self._waiting[next(iter(self._waiting))]
        if not self.failure:
            self.flush()

    def remove(self, path: Path) -> None:
        with self._lock, suppress(OSError):
            self._waiting.pop(path, None)
            path.unlink()

    def flush(self) -> None:
        with self._lock:
            try:
                for path, content in list(self._waiting.items()):
                    write_atomically(path, content)
                    del self._waiting[path]
                self.failure = ""
            except OutputError as error:
                self.failure = cause(error.__cause__ or error)

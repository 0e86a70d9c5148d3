"""Whether time grows in proportion, and memory stays flat, at ten times the usual size. Linux only.

    python -m benchmarks.scale

Times are of the processor, without making the inputs or loading the model.
"""

import multiprocessing
import os
import tempfile
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.video import peak_megabytes
from dronespot import Detector
from dronespot.datasets.recognise import open_dataset
from dronespot.live.storage.store import Event, Store
from dronespot.pipeline.batch import detect_all
from dronespot.pipeline.sources import find_sources
from tests.helpers import sky, write_sky, write_video

Work = Callable[[], object]


def detecting(path: Path) -> Work:
    detector = Detector()
    return lambda: deque(detect_all(detector, find_sources([str(path)])[0]), maxlen=0)


def minutes_of_video(folder: Path, minutes: int) -> Work:
    """Of 96x64 at 5 frames a second, in which a new drone comes every six seconds."""
    visit = [sky(96, 64, [(20 + 4 * n, 32, 28)] if n < 15 else [])[0] for n in range(30)]
    frames = visit * 10 * minutes
    return detecting(write_video(folder / "a.mp4", frames, range(0, 200 * len(frames), 200)))


def pictures(folder: Path, count: int) -> Work:
    first = write_sky(folder / "0.jpg", width=96, height=64, drones=[(48, 32, 28)])
    for number in range(1, count):
        os.link(first, folder / f"{number}.jpg")
    return detecting(folder)


def drones_in_the_sky(folder: Path, count: int) -> Work:
    places = [(50 + 60 * (n % 20), 50 + 60 * (n // 20), 28) for n in range(count)]
    return detecting(write_video(folder / "a.mp4", [sky(1280, 720, places)[0]] * 20))


def stored_events(folder: Path, count: int) -> Work:
    """Opening the store, the page's query, and a pruning."""
    store = Store(folder)
    store._db.execute("PRAGMA synchronous = OFF")
    for age in range(count):
        then = time.time() - 3600 - age
        store.save(Event(f"{age:032x}", "camera", then, then, then))
    store.prune(time.time() - 30 * 86_400, max_bytes=5e9)
    store.close()

    def work() -> None:
        store = Store(folder)
        store.unended()
        store.events()
        store.prune(time.time() - 30 * 86_400, max_bytes=5e9)

    return work


def yolo_labels(folder: Path, count: int) -> Work:
    """A file for each."""
    for number in range(count):
        (folder / f"{number}.jpg").touch()
        (folder / f"{number}.txt").write_text("0 0.5 0.5 0.1 0.1")
    return lambda: open_dataset(folder).sound()


USUAL = {
    minutes_of_video: 3,
    pictures: 1000,
    drones_in_the_sky: 20,
    stored_events: 10_000,
    yolo_labels: 10_000,
}


def measure(prepare: Callable[[Path, int], Work], size: int) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as scratch:
        work, started = prepare(Path(scratch), size), time.process_time()
        work()
        return time.process_time() - started, peak_megabytes()


def main() -> None:
    print(
        "| | Size | Seconds | Against a tenth of it | Peak MB | At a tenth |\n|---"
        + "|--:" * 5
        + "|"
    )
    for prepare, size in USUAL.items():
        runs = []
        for factor in (1, 10):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                runs += process.submit(measure, prepare, size * factor).result()
        usual, usual_peak, seconds, peak = runs
        name = prepare.__name__.replace("_", " ").capitalize()
        cells = name, f"{10 * size:,}", f"{seconds:.1f}", f"{seconds / usual:.1f}", peak, usual_peak
        print("|", *(f"{cell} |" for cell in cells), flush=True)


if __name__ == "__main__":
    main()

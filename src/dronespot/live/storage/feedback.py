"""Crops of events, and the user's verdicts on them as folders that `train` reads."""

import io
import json

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Pixels
from dronespot.live.storage.store import Store, Verdict

NEGATIVES, POSITIVES = "negatives", "drones"


def crop(pixels: Pixels, box: Boxes, others: Boxes) -> bytes | None:
    """The object and its surroundings at their own scale, as a PNG that also holds the box.

    There is none if another of the boxes would be in it, since a verdict does not cover that one.
    """
    window = boxes.from_centres(boxes.centres(box), 2 * boxes.sizes(box) + 192)
    window = boxes.clip(window, pixels.shape[1], pixels.shape[0]).astype(int)
    x1, y1, x2, y2 = window
    others = others[(others != box).any(axis=1)]
    if x1 == x2 or y1 == y2 or boxes.intersections(window[None], others).any():
        return None
    notes, encoded = PngInfo(), io.BytesIO()
    inside = boxes.clip(box - (x1, y1, x1, y1), x2 - x1, y2 - y1)
    notes.add_text("box", json.dumps(inside.tolist()))
    Image.fromarray(pixels[y1:y2, x1:x2]).save(encoded, "PNG", compress_level=1, pnginfo=notes)
    return encoded.getvalue()


def read_crop(content: bytes) -> tuple[Pixels, Boxes | None]:
    """Crops from a store of version 1 have no box."""
    image = Image.open(io.BytesIO(content))
    return np.asarray(image), np.array(
        json.loads(image.info["box"])
    ) if "box" in image.info else None


def give_verdict(store: Store, event: str, verdict: Verdict) -> None:
    """Copies the event's crops to the verdict's folder, and takes back those of an earlier one."""
    files, positives = store.files, store.folder / POSITIVES
    for path in files.crops(event):
        negative, positive = store.folder / NEGATIVES / path.name, positives / path.name
        label, content = positive.with_suffix(".txt"), files.read(path)
        for copy in (negative, positive, label):
            files.remove(copy)
        if content and verdict == "not-a-drone":
            files.write(negative, content)
        elif content and verdict == "drone" and (row := _yolo_row(content)):
            files.write(positives / "data.yaml", b"names: [drone]\n")
            files.write(label, row)
            files.write(positive, content)
    store.set_verdict(event, verdict)


def _yolo_row(content: bytes) -> bytes | None:
    pixels, box = read_crop(content)
    if box is None:
        return None
    shares = np.array([boxes.centres(box), boxes.sizes(box)]) / pixels.shape[1::-1]
    return f"0 {' '.join(f'{share:.5f}' for share in shares.flat)}\n".encode()

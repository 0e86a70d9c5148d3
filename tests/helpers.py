"""Makers of the files and pictures that tests share."""

import json
import os
import subprocess
import sys
from fractions import Fraction
from functools import cache

import av
import numpy as np
from PIL import Image

from dronespot.synthetic.drones import build_drone
from dronespot.synthetic.look_alikes import KINDS
from dronespot.synthetic.solids import render
from dronespot.synthetic.sprites import paste

COMMAND = [sys.executable, "-m", "dronespot"]


def run(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def run_offline(*arguments, home, without=()):
    """With some modules missing, and every attempt to reach a host stopped and printed."""
    script = f"""
import sys
def forbid(event, details):
    to_host = event in ("socket.connect", "socket.sendto") and isinstance(details[1], tuple)
    if to_host or event in ("socket.getaddrinfo", "urllib.Request"):
        print("FORBIDDEN", event, flush=True)
        raise OSError(event)
sys.addaudithook(forbid)
sys.modules.update(dict.fromkeys({list(without)}))
from dronespot.cli.main import main
main()
"""
    # The variables of CI and pytest would silence the libraries' usage reports by themselves.
    clean = {"HOME": str(home), "PATH": os.environ["PATH"]}
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, cwd=home, env=clean, capture_output=True, text=True, timeout=600)


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


@cache
def drone(size):
    return render(build_drone(np.random.default_rng(7)), 25, 18, 3, size, ambient=0.6)


def sky(width=320, height=240, drones=((200, 80, 40),)):
    """A plain sky with dark drones at (x, y, size), and their boxes."""
    pixels = np.empty((height, width, 3), np.uint8)
    pixels[:] = (150, 180, 220)
    boxes = [paste(pixels, drone(size), np.array([x, y]), light=0.3) for x, y, size in drones]
    return pixels, np.reshape(boxes, (-1, 4))


def air_show():
    """A drone, a bird, an airplane and a helicopter, from left to right."""
    pixels, rng = sky(640, 240, [(80, 120, 60)])[0], np.random.default_rng(0)
    for x, build in zip((240, 400, 560), KINDS.values(), strict=True):
        sprite = render(list(build(rng, np.full(3, 60.0))), 30, 30, 0, 60, ambient=0.6)
        paste(pixels, sprite, np.array([x, 120]))
    return pixels


def write_sky(path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(sky(**options)[0]).save(path)
    return path


def flight(count=12):
    return [sky(drones=[(60 + 4 * (index % 50), 80, 40)])[0] for index in range(count)]


def write_video(
    path,
    frames,
    milliseconds=None,
    codec="libx264",
    pixel_format="yuv420p",
    options=None,
    prepare=lambda stream: None,
    **colour,
):
    """Encoded with PyAV alone, so that the reader is not tested against our own writer."""
    with av.open(f"file:{path}", "w", options=options) as container:
        quiet = {"x265-params": "log-level=none"} if codec == "libx265" else {}
        stream = container.add_stream(codec, 25, quiet)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.pix_fmt = pixel_format
        if milliseconds:
            stream.codec_context.time_base = Fraction(1, 1000)
        prepare(stream)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame = av.video.reformatter.VideoReformatter().reformat(
                frame, format=pixel_format, **colour
            )
            frame.pts = milliseconds[index] if milliseconds else index
            frame.time_base = Fraction(1, 1000 if milliseconds else 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def decode(path):
    with av.open(f"file:{path}") as container:
        return list(container.decode(video=0))


def write_files(root, files):
    """Text for strings, JSON for lists and dictionaries; None makes a picture or a video."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None and path.suffix in (".mp4", ".mov"):
            write_video(path, [sky(200, 100, [])[0]] * 3)
        elif content is None:
            write_sky(path, width=200, height=100, drones=[])
        else:
            path.write_bytes(
                (content if isinstance(content, str) else json.dumps(content)).encode()
            )
    return root


def write_yolo(root, train=8, val=4, side=96):
    """A dataset of drones on skies that all differ."""
    rng = np.random.default_rng(0)
    for index in range(train + val):
        split = "train" if index < train else "val"
        clouds = Image.fromarray(rng.integers(120, 250, (4, 4, 3), np.uint8))
        pixels = np.array(clouds.resize((side, side), Image.Resampling.BICUBIC))
        box = paste(pixels, drone(side // 3), rng.uniform(0.25, 0.75, 2) * side, light=0.3) / side
        row = [0, *(box[:2] + box[2:]) / 2, *(box[2:] - box[:2])]
        write_files(root, {f"labels/{split}/p{index}.txt": " ".join(map(str, row))})
        (root / "images" / split).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(root / "images" / split / f"p{index}.png")
    return write_files(root, {"data.yaml": "names: [drone]"})

"""Files of phones and recorders, which no library at hand writes."""

import struct
from itertools import accumulate

import av
import numpy as np

from tests.helpers import write_video


def _packets(path, frames, codec):
    """Keyframes, and the decoder's setup."""
    write_video(
        path, frames, None, codec, prepare=lambda s: setattr(s.codec_context, "gop_size", 1)
    )
    with av.open(path) as container:
        setup = container.streams.video[0].codec_context.extradata
        packets = [bytes(packet) for packet in container.demux() if packet.size]
    path.unlink()
    return packets, setup


def dav(path, frames):
    """Dahua's framing around H.264, at 25 frames a second."""
    height, width = frames[0].shape[:2]
    extension = bytes([0x80, 0, width // 8, height // 8, 0x81, 0, 8, 25])  # size; codec and rate
    with path.open("wb") as file:
        for n, packet in enumerate(_packets(path.with_suffix(".h264"), frames, "libx264")[0]):
            size, date = 40 + len(packet), 24 << 26 | 6 << 22 | 1 << 17 | n // 25
            header = struct.pack("<4s4B3IH2B", b"DHAV", 0xFD, 0, 0, 0, n, size, date, 40 * n, 8, 0)
            file.write(header + extension + packet + struct.pack("<4sI", b"dhav", size))
    return path


def _box(kind, *parts, version=None):
    body = (b"" if version is None else struct.pack(">I", version << 24)) + b"".join(parts)
    return struct.pack(">I4s", len(body) + 8, kind) + body


def tiled_heic(path, pixels):
    """Items 1 and 2 are the left and the right half, and item 3 is their grid."""
    height, width = pixels.shape[:2]
    halves = [np.ascontiguousarray(half) for half in np.hsplit(pixels, 2)]
    items, setup = _packets(path.with_suffix(".tiles.mp4"), halves, "libx265")
    items.append(struct.pack(">4B2H", 0, 0, 0, 1, width, height))
    kinds = [
        _box(b"infe", struct.pack(">2H5s", n, 0, kind), version=2)
        for n, kind in enumerate([b"hvc1", b"hvc1", b"grid"], 1)
    ]
    sizes = [_box(b"ispe", struct.pack(">2I", w, height), version=0) for w in (width // 2, width)]
    links = struct.pack(">IH3BH3BH2B", 3, 1, 2, 0x81, 2, 2, 2, 0x81, 2, 3, 1, 3)

    def head(start):
        places = [
            struct.pack(">3H2I", n + 1, 0, 1, offset, len(items[n]))
            for n, offset in enumerate(accumulate(map(len, items[:-1]), initial=start))
        ]
        return _box(b"ftyp", b"heic\0\0\0\0mif1heic") + _box(
            b"meta",
            _box(b"hdlr", bytes(4), b"pict", bytes(13), version=0),
            _box(b"pitm", struct.pack(">H", 3), version=0),
            _box(b"iloc", struct.pack(">2BH", 0x44, 0, 3), *places, version=0),
            _box(b"iinf", struct.pack(">H", 3), *kinds, version=0),
            _box(b"iref", _box(b"dimg", struct.pack(">4H", 3, 2, 1, 2)), version=0),
            _box(
                b"iprp",
                _box(b"ipco", _box(b"hvcC", setup), *sizes),
                _box(b"ipma", links, version=0),
            ),
            version=0,
        )

    path.write_bytes(head(len(head(0)) + 8) + _box(b"mdat", *items))
    return path

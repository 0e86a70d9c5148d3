"""One frame of a video or a dataset, which is converted only as far as it is used."""

from functools import cached_property, partial
from threading import Lock

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from dronespot.core.arrays import Pixels
from dronespot.core.errors import InputError, cause
from dronespot.media.deep_grey import to_eight_bits
from dronespot.media.orientation import Orientation
from dronespot.media.planes import BT601, BT709, Planes, YuvPlanes

# FFmpeg's codes for the colour matrices that it can convert. YCgCo, ICtCp and the like are rare
# and often a wrong tag; under a usual matrix they keep their luma, which is what shows a drone.
_CONVERTIBLE = (0, 1, 2, 4, 5, 6, 7, 9)
_LUMA_SHARES = {1: BT709, 2: BT601, 5: BT601, 6: BT601}
_PLANAR = frozenset(f"yuv{j}{ratio}p" for j in ("", "j") for ratio in (420, 422, 444))
_DEEP_GREY = frozenset(f"gray{bits}{end}" for bits in (14, 16) for end in ("le", "be"))  # thermal
_CONVERTING = Lock()  # a video's frames share a reformatter, and may be converted on two threads


class Frame:
    def __init__(self, pixels: Pixels, time: float) -> None:
        self._picture, self.time = pixels, time
        """Seconds since the first frame."""

    @cached_property
    def pixels(self) -> Pixels:
        """Upright RGB."""
        return self._picture

    @cached_property
    def planes(self) -> Planes:
        """What the detector reads."""
        return Planes(self.pixels)


class DecodedFrame(Frame):
    """`title` names it in errors."""

    def __init__(
        self, frame: av.VideoFrame, time: float, reformatter: VideoReformatter, title: str
    ) -> None:
        self._frame, self.time, self._reformatter, self._title = frame, time, reformatter, title

    @cached_property
    def pixels(self) -> Pixels:
        try:
            return upright_rgb(self._frame, self._reformatter)
        except av.FFmpegError as error:
            raise InputError(f"{self._title} cannot be converted ({cause(error)})") from error

    @cached_property
    def planes(self) -> Planes:
        frame, layout = self._frame, self._frame.format.name
        if layout not in _PLANAR or frame.colorspace not in _LUMA_SHARES:
            return Planes(self.pixels)
        upright = Orientation.of(frame).upright
        planes = [
            upright(np.frombuffer(p, np.uint8).reshape(p.height, -1)[:, : p.width])  # type: ignore[call-overload]
            for p in frame.planes
        ]
        if any(plane.strides[1] != 1 or plane.strides[0] < 0 for plane in planes):
            planes = [np.ascontiguousarray(plane) for plane in planes]  # once, not for each crop
        full_range = layout.startswith("yuvj") or frame.color_range == ColorRange.JPEG
        # The closure must not hold `self`: a cycle would keep every frame until a collection.
        convert = partial(upright_rgb, frame, self._reformatter)
        return YuvPlanes(planes, _LUMA_SHARES[frame.colorspace], full_range, convert)


def upright_rgb(frame: av.VideoFrame, reformatter: VideoReformatter) -> Pixels:
    upright = Orientation.of(frame).upright
    if frame.format.name in _DEEP_GREY:
        grey = to_eight_bits(frame.to_ndarray(format="gray16le").astype(np.float32))
        return np.repeat(upright(grey)[..., None], 3, axis=-1)
    matrix = None if frame.colorspace in _CONVERTIBLE else Colorspace.ITU709
    with _CONVERTING:
        rgb = reformatter.reformat(frame, format="rgb24", src_colorspace=matrix, threads=1)
    return np.ascontiguousarray(upright(np.asarray(rgb.to_ndarray(), np.uint8)))

import av
import numpy as np
import pytest
from av.video.reformatter import VideoReformatter
from PIL import Image

from dronespot.media.frame import DecodedFrame
from dronespot.media.planes import Planes, YuvPlanes

WINDOWS = np.array([[10.3, 20.7, 50.3, 60.7], [-40, -30, 260, 270]])


def decoded(size=(201, 133), **form):
    colours = Image.fromarray(np.random.default_rng(0).integers(20, 236, (4, 6, 3), np.uint8))
    frame = av.VideoFrame.from_image(colours.resize(size, Image.Resampling.BILINEAR))
    return DecodedFrame(frame.reformat(**form), 0, VideoReformatter(), "a frame")


@pytest.mark.parametrize("layout", ["yuv420p", "yuvj420p", "yuv422p", "yuv444p"])
@pytest.mark.parametrize("matrix", ["ITU601", "ITU709"])
def test_crops_of_a_decoders_planes_are_those_of_ffmpegs_rgb(layout, matrix):
    frame = decoded(format=layout, dst_colorspace=matrix)
    assert isinstance(frame.planes, YuvPlanes)
    ours, theirs = (planes.crops(WINDOWS, 32) for planes in (frame.planes, Planes(frame.pixels)))
    assert np.abs(ours.astype(int) - theirs).mean() < 1.5


def test_luma_has_the_full_range_whatever_the_video_has():
    frame = decoded(format="yuv420p", dst_colorspace="ITU601", dst_color_range="MPEG")
    grey = np.asarray(Image.fromarray(frame.pixels).convert("L"))
    assert np.abs(frame.planes.luma.level(0).astype(int) - grey).max() <= 3


@pytest.mark.parametrize("layout", ["gray", "yuv420p10le", "nv12"])
def test_any_other_layout_goes_through_rgb(layout):
    frame = decoded((200, 132), format=layout)
    assert np.array_equal(frame.planes.crops(WINDOWS, 32), Planes(frame.pixels).crops(WINDOWS, 32))


def test_thermal_video_of_16_bits_is_stretched_as_a_picture_is():
    heat = np.full((60, 80), 7000, np.uint16)
    heat[20:24, 30:36], heat[5, 5] = 7150, 65535
    frame = DecodedFrame(av.VideoFrame.from_ndarray(heat, "gray16le"), 0, VideoReformatter(), "")
    assert frame.planes.luma.level(0)[[0, 22], [0, 33]].tolist() == [0, 255]

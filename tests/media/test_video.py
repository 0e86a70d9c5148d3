import io
import os
from contextlib import closing
from fractions import Fraction

import av
import numpy as np
import pytest
from av.video.reformatter import ColorRange, Colorspace
from PIL import Image

from dronespot import InputError
from dronespot.media.video import VideoReader
from dronespot.media.video_writer import VideoWriter
from tests.helpers import decode, flight, write_video
from tests.media.examples import dav, tiled_heic

ORANGE = (225, 90, 30)


def plain(width=64, height=48, count=3, colour=ORANGE):
    return [np.full((height, width, 3), colour, np.uint8)] * count


def noisy(count=60):
    return list(np.random.default_rng(0).integers(0, 256, (count, 48, 64, 3), np.uint8))


def read(path):
    with VideoReader(path) as video:
        return list(video)


def tagged(colorspace=1, color_range=ColorRange.MPEG):
    def prepare(stream):
        stream.codec_context.colorspace = colorspace
        stream.codec_context.color_range = color_range

    return prepare


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_all_eight_display_matrices_are_applied(tmp_path, degrees, mirrored):
    stored = plain()[0].copy()
    stored[:16, :16] = 0
    path = write_video(
        tmp_path / "a.mp4", [stored], prepare=lambda s: s.set_display_rotation(degrees, mirrored)
    )
    expected = np.rot90(stored, degrees // 90)  # FFmpeg counts anticlockwise, and then mirrors
    expected = np.fliplr(expected) if mirrored else expected
    assert np.abs(read(path)[0].pixels.astype(int) - expected).mean() < 4


def test_the_exif_turn_of_motion_jpeg_is_applied(tmp_path):
    stored, exif, jpeg = plain()[0].copy(), Image.Exif(), io.BytesIO()
    stored[:16, :16], exif[274] = 0, 6
    Image.fromarray(stored).save(jpeg, "JPEG", exif=exif, quality=95)
    (tmp_path / "a.mjpeg").write_bytes(jpeg.getvalue() * 3)
    upright = read(tmp_path / "a.mjpeg")[0].pixels
    assert np.abs(upright.astype(int) - np.rot90(stored, -1)).mean() < 4


@pytest.mark.parametrize("matrix", [8, 10, 11, 12, 13, 14], ids="matrix {}".format)
def test_a_colour_matrix_that_ffmpeg_cannot_convert_keeps_its_greys(tmp_path, matrix):
    path = write_video(tmp_path / "a.mp4", plain(colour=(60,) * 3), prepare=tagged(matrix))
    assert decode(path)[0].colorspace == matrix  # 8 is YCgCo
    assert np.abs(read(path)[0].pixels.astype(int) - 60).max() <= 2


def test_a_recorders_export_is_read(tmp_path):
    times = [frame.time for frame in read(dav(tmp_path / "ch1.dav", plain(count=30)))]
    assert times == pytest.approx(np.arange(30) * 0.04, abs=1e-3)


def test_the_tiles_of_a_photo_are_not_taken_for_a_video(tmp_path):
    with pytest.raises(InputError, match=r"a\.mp4: a HEIC"):
        read(tiled_heic(tmp_path / "a.mp4", plain(128, 64)[0]))


def write_tracks(path, widths):
    with av.open(path, "w") as container:
        tracks = [container.add_stream("libx264", 25, width=w, height=48) for w in widths]
        for track, width in zip(tracks, widths, strict=True):
            for pixels in plain(width):
                container.mux(track.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
            container.mux(track.encode(None))
    return path


def test_a_preview_track_is_passed_over(tmp_path):
    frames = read(write_tracks(tmp_path / "a.mkv", [32, 64]))
    assert [frame.pixels.shape for frame in frames] == [(48, 64, 3)] * 3


def test_a_second_cameras_track_is_not_passed_over_in_silence(tmp_path):
    with pytest.raises(InputError, match="only the first of its 2 video tracks"):
        read(write_tracks(tmp_path / "a.mkv", [64, 64]))


def test_a_pipe_is_refused_and_not_waited_on(tmp_path):
    os.mkfifo(tmp_path / "a.mp4")
    with pytest.raises(InputError, match=r"a\.mp4: a pipe"):
        read(tmp_path / "a.mp4")


def test_times_are_the_files_own_counted_from_its_first_frame(tmp_path):
    path = write_video(tmp_path / "a.mkv", plain(count=5), [500, 516, 533, 700, 716])
    assert [frame.time for frame in read(path)] == pytest.approx([0, 0.016, 0.033, 0.2, 0.216])


@pytest.mark.parametrize("name", ["raw.h264", "a.avi", "a.ts", "a.flv", "a.mov"])
def test_reordered_frames_are_evenly_timed_with_or_without_timestamps(tmp_path, name):
    times = [frame.time for frame in read(write_video(tmp_path / name, flight(12)))]
    assert times == pytest.approx(np.arange(12) * 0.04)


def test_a_repeated_timestamp_shifts_no_later_frame(tmp_path):
    path = write_video(tmp_path / "a.mkv", plain(count=4), [0, 40, 40, 120], "ffv1")
    assert [frame.time for frame in read(path)] == pytest.approx([0, 0.04, 0.04, 0.12], abs=1e-3)


def test_time_goes_on_where_a_recording_restarts_its_clock(tmp_path):
    part = write_video(tmp_path / "part.ts", plain(count=10)).read_bytes()
    (tmp_path / "joined.ts").write_bytes(part + part)
    times = []
    with VideoReader(tmp_path / "joined.ts") as video, pytest.raises(InputError):
        times.extend(frame.time for frame in video)
    assert times == pytest.approx(np.arange(20) * 0.04)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("deep.mp4", {"pixel_format": "yuv420p10le"}),
        ("hevc.mp4", {"codec": "libx265"}),
        ("mjpeg.avi", {"codec": "mjpeg", "pixel_format": "yuvj420p"}),
        ("bt709.mp4", {"prepare": tagged(), "dst_colorspace": Colorspace.ITU709}),
        ("full.mp4", {"prepare": tagged(6, ColorRange.JPEG), "dst_color_range": ColorRange.JPEG}),
        (
            "full.webm",
            {
                "codec": "libvpx-vp9",
                "prepare": tagged(6, ColorRange.JPEG),
                "dst_color_range": ColorRange.JPEG,
            },
        ),
        ("http:a colon.mp4", {}),
    ],
)
def test_colours_survive_every_encoding(tmp_path, monkeypatch, name, options):
    monkeypatch.chdir(tmp_path)
    frames = read(write_video(name, plain(), **options))
    assert len(frames) == 3
    assert np.abs(frames[0].pixels.astype(int) - ORANGE).max() <= 4


def test_a_title_in_another_encoding_does_not_matter(tmp_path):
    path = write_video(
        tmp_path / "a.mkv", plain(), prepare=lambda s: s.metadata.update(title="Cafe")
    )
    path.write_bytes(path.read_bytes().replace(b"Cafe", "Café".encode("latin-1")))
    assert len(read(path)) == 3


def test_grey_video_keeps_its_level(tmp_path):
    path = write_video(tmp_path / "a.mkv", plain(colour=(60,) * 3), None, "ffv1", "gray")
    assert np.abs(read(path)[0].pixels.astype(int) - 60).max() <= 1


def write_with_sound(path, seconds, pictures, codecs=("aac", "libx264"), start=0):
    with av.open(path, "w") as container:
        sound = container.add_stream(codecs[0], 8000, layout="mono", bit_rate=32_000)
        if pictures:
            video = container.add_stream(codecs[1], 25, width=64, height=48)
            for pixels in pictures:
                container.mux(video.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
            container.mux(video.encode(None))
        silence = np.zeros((1, 8000 * seconds), np.float32)
        samples = av.AudioFrame.from_ndarray(silence, "fltp", "mono")
        samples.sample_rate, samples.pts = 8000, 8000 * start
        container.mux([*sound.encode(samples), *sound.encode(None)])
    return path


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize("seconds", [1, 2, 3])
def test_sound_that_outlasts_the_picture_is_no_damage(tmp_path, suffix, seconds):
    assert len(read(write_with_sound(tmp_path / f"a.{suffix}", seconds, plain(count=10)))) == 10


def test_sound_that_starts_late_is_no_damage(tmp_path):
    path = write_with_sound(tmp_path / "a.wmv", 1, plain(count=25), ("wmav2", "wmv2"), start=1)
    assert len(read(path)) == 25


def test_a_data_track_between_the_frames_is_passed_over(tmp_path):
    with av.open(tmp_path / "telemetry.ts", "w") as container:
        video = container.add_stream("libx264", 25, width=64, height=48)
        data = container.add_data_stream("klv")
        for index, pixels in enumerate(plain(count=10)):
            packet = av.Packet(b"height=120")
            packet.stream, packet.pts, packet.time_base = data, index, Fraction(1, 25)
            container.mux([packet, *video.encode(av.VideoFrame.from_ndarray(pixels, "rgb24"))])
        container.mux(video.encode(None))
    assert len(read(tmp_path / "telemetry.ts")) == 10


def test_a_file_with_only_sound_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"song\.mp4: holds no video"):
        read(write_with_sound(tmp_path / "song.mp4", 1, []))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.ts"])
@pytest.mark.parametrize("harm", ["cut", "scrambled"])
def test_damage_is_reported_after_the_frames_that_could_be_read(tmp_path, name, harm):
    options = {"movflags": "faststart"} if name == "a.mp4" else None
    path = write_video(tmp_path / name, noisy(), options=options)
    assert len(read(path)) == 60
    content, middle = path.read_bytes(), path.stat().st_size // 2
    rest = b"\xff" * 4000 + content[middle + 4000 :] if harm == "scrambled" else b""
    path.write_bytes(content[:middle] + rest)
    frames = []
    with VideoReader(path) as video, pytest.raises(InputError, match=name):
        frames.extend(video)
    assert len(frames) >= 20


@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
def test_a_cut_inside_any_frame_is_reported_and_loses_no_earlier_one(tmp_path, name):
    options = {"movflags": "faststart"} if name == "a.mp4" else None
    path = write_video(tmp_path / name, noisy(), options=options)
    with av.open(path) as container:
        middles = [packet.pos + packet.size // 2 for packet in container.demux() if packet.size]
    content = path.read_bytes()
    for whole, middle in enumerate(middles[1:], 1):
        path.write_bytes(content[:middle])
        frames = []
        with VideoReader(path) as video, pytest.raises(InputError, match=name):
            frames.extend(video)
        assert len(frames) >= whole


@pytest.mark.parametrize("size", [(321, 241), (500, 500)])
def test_the_writer_keeps_colours_edges_and_times(tmp_path, size):
    times = [0, 0.016, 0.033, 0.2, 0.216]
    with closing(VideoWriter(tmp_path / "out.mp4", Fraction(30))) as writer:
        for time in times:
            writer.write(plain(*size)[0], time)
    frames = decode(tmp_path / "out.mp4")
    assert [frame.time for frame in frames] == pytest.approx(times, abs=1e-4)
    assert frames[0].format.name == "yuv420p"
    assert (frames[0].width, frames[0].height) == tuple(side + side % 2 for side in size)
    assert np.abs(frames[-1].to_ndarray(format="rgb24").astype(int) - ORANGE).max() <= 4


def test_a_video_that_is_never_closed_still_plays(tmp_path):
    with closing(VideoWriter(tmp_path / "out.mp4", Fraction(25))) as writer:
        for index, pixels in enumerate(noisy(100)):
            writer.write(pixels, index / 25)
        (tmp_path / "killed.mp4").write_bytes((tmp_path / "out.mp4").read_bytes())
    assert len(decode(tmp_path / "killed.mp4")) >= 50

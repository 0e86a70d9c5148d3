import av
import pytest

from dronespot.events.clips import ClipRecorder, convert_for_browsers, plays_in_browsers
from tests.helpers import decode, sky, write_video


def film(path, frames=20, side=64, **options):
    return write_video(path, [sky(side, 64, [])[0]] * frames, **options)


def feed(recorder, path, start=0.0, period=0.04):
    with av.open(path) as container:
        stream = container.streams.video[0]
        for n, packet in enumerate(p for p in container.demux(stream) if p.size):
            stream.decode(packet)
            recorder.add(packet, start + n * period, stream)
    recorder.interrupt()


@pytest.mark.parametrize(("suffix", "side"), [("ts", 64), ("ts", 96), ("flv", 64)])
def test_a_clip_goes_on_across_a_reconnect(tmp_path, suffix, side):
    recorder = ClipRecorder(before=4, length=60)
    feed(recorder, film(tmp_path / f"a.{suffix}"))
    clip = recorder.begin(tmp_path / "clip.mp4", 0.8)  # when the connection has ended already
    feed(recorder, film(tmp_path / f"b.{suffix}", side=side), start=3)
    recorder.end(clip)
    frames = decode(clip.path)
    assert [frame.width for frame in frames] == [64] * 20 + [side] * 20
    assert frames[20].time - frames[0].time == pytest.approx(3, abs=0.1)


def test_a_keyframe_a_minute_ago_leaves_room_for_the_drone(tmp_path):
    recorder = ClipRecorder(before=4, length=60)
    with av.open(film(tmp_path / "a.ts", 120)) as container:
        stream = container.streams.video[0]
        for second, packet in enumerate(p for p in container.demux(stream) if p.size):
            recorder.add(packet, second, stream)
            if second == 59:
                clip = recorder.begin(tmp_path / "clip.mp4", second)
    recorder.end(clip)
    assert len(decode(clip.path)) == 59 + 30 + 1


def test_a_time_in_the_clip_is_the_time_since_its_start_though_frames_are_reordered(tmp_path):
    recorder = ClipRecorder(before=4, length=60)
    feed(recorder, film(tmp_path / "a.ts"), start=7)
    recorder.end(clip := recorder.begin(tmp_path / "clip.mp4", 7.8))
    assert clip.start == pytest.approx(7.08)  # the decoder holds two frames back
    assert [frame.time for frame in decode(clip.path)] == pytest.approx([n / 25 for n in range(20)])


def test_with_no_packet_there_is_no_file(tmp_path):
    recorder = ClipRecorder(before=4, length=60)
    recorder.end(recorder.begin(tmp_path / "clip.mp4", 0))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format"),
    [("a.ts", "libx265", "yuv420p"), ("a.avi", "mjpeg", "yuvj420p")],
)
def test_other_codecs_are_converted_for_browsers(tmp_path, name, codec, pixel_format):
    recorder = ClipRecorder(before=4, length=60)
    feed(recorder, film(tmp_path / name, codec=codec, pixel_format=pixel_format))
    recorder.end(clip := recorder.begin(tmp_path / "clip.mp4", 0.8))
    convert_for_browsers(clip.path, copy := tmp_path / "copy.mp4")
    assert (b"hvc1" in clip.path.read_bytes()) == (codec == "libx265")
    assert [plays_in_browsers(clip.path), plays_in_browsers(copy)] == [False, True]
    assert len(decode(copy)) == 20

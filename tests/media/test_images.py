import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from dronespot import InputError
from dronespot.media.images import as_pixels, image_size, read_image
from tests.helpers import sky
from tests.media.examples import tiled_heic

GREY = np.asarray(Image.fromarray(sky()[0]).convert("L").convert("RGB"))


def difference(a, b):
    return np.abs(a.astype(int) - b).mean()


def test_exif_rotation_is_applied_to_files_and_to_pil_images(tmp_path):
    upright, exif = sky()[0], Image.Exif()
    exif[0x0112] = 6  # "turn clockwise to view"
    Image.fromarray(np.rot90(upright)).save(tmp_path / "phone.jpg", exif=exif, quality=95)
    assert difference(read_image(tmp_path / "phone.jpg"), upright) < 2
    with Image.open(tmp_path / "phone.jpg") as image:
        assert np.array_equal(as_pixels(image), read_image(tmp_path / "phone.jpg"))


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        ("P", "png"),
        ("L", "png"),
        ("LA", "png"),
        ("RGBA", "png"),
        ("CMYK", "jpg"),
        ("RGB", "webp"),
        ("RGB", "tif"),
    ],
)
def test_every_colour_mode_gives_the_same_pixels(tmp_path, mode, suffix):
    image = Image.fromarray(GREY).convert(mode, palette=Image.Palette.ADAPTIVE)
    image.save(tmp_path / f"a.{suffix}")
    assert difference(read_image(tmp_path / f"a.{suffix}"), GREY) < 1.5


def test_what_is_transparent_becomes_white():
    assert as_pixels(Image.new("RGBA", (1, 1), (9, 9, 9, 0))).tolist() == [[[255, 255, 255]]]


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_sixteen_bit_grey_is_stretched_over_eight_bits(tmp_path, suffix):
    Image.fromarray(np.array([[1000, 1200, 2000]], np.uint16)).save(tmp_path / f"deep.{suffix}")
    assert read_image(tmp_path / f"deep.{suffix}")[0, :, 0].tolist() == [0, 51, 255]


def test_a_stuck_pixel_does_not_flatten_a_thermal_picture(tmp_path):
    heat = np.full((8, 8), 7000, np.uint16)
    heat[4:6, 4:6], heat[1, 1] = 7150, 65535
    Image.fromarray(heat).save(tmp_path / "a.tif")
    assert read_image(tmp_path / "a.tif")[4, 3:5, 0].tolist() == [0, 255]


def test_a_phones_tiled_heic_is_read_whole(tmp_path):
    assert difference(read_image(tiled_heic(tmp_path / "a.heic", GREY)), GREY) < 2


def test_a_turned_heic_is_turned_once(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(GREY)).save(tmp_path / "a.heic", exif=exif.tobytes(), quality=90)
    assert image_size(tmp_path / "a.heic") == (320, 240)
    assert difference(read_image(tmp_path / "a.heic"), GREY) < 0.5


@pytest.mark.parametrize("suffix", ["tif", "webp", "png", "heic"])
def test_the_first_of_several_pictures_does_not_pass_for_the_file(tmp_path, suffix):
    first, second = (Image.new("RGB", (64, 64), colour) for colour in ("red", "blue"))
    first.save(tmp_path / f"a.{suffix}", save_all=True, append_images=[second])
    with pytest.raises(InputError, match="holds 2 pictures"):
        read_image(tmp_path / f"a.{suffix}")


@pytest.mark.parametrize("form", ["MPO", "TIFF"])
def test_a_preview_after_the_picture_is_passed_over(tmp_path, form):
    preview = Image.new("RGB", (8, 8))
    preview.encoderinfo = {"tiffinfo": {254: 1}}
    Image.fromarray(GREY).save(tmp_path / "a", form, save_all=True, append_images=[preview])
    assert difference(read_image(tmp_path / "a"), GREY) < 2


def test_the_preview_of_a_raw_photo_does_not_pass_for_it(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.dng", "TIFF", tiffinfo={254: 1})
    with pytest.raises(InputError, match=r"a\.dng: a raw photo"):
        read_image(tmp_path / "a.dng")


@pytest.mark.parametrize("side", [11_000, 100_000])
def test_a_header_that_claims_too_many_pixels_is_refused(tmp_path, side):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    with pytest.raises(InputError, match=r"huge\.png: .*limit of 120 megapixels"):
        read_image(tmp_path / "huge.png")


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "bmp", "heic"])
@pytest.mark.parametrize("share", [0, 0.02, 0.6])
def test_a_truncated_file_is_named(tmp_path, suffix, share):
    path = tmp_path / f"cut.{suffix}"
    Image.fromarray(sky()[0]).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=f"cut.{suffix}: "):
        read_image(path)


@pytest.mark.parametrize(
    "wrong",
    [
        np.zeros((8, 8, 3), np.float32),
        np.zeros((3, 8, 8), np.uint8),
        np.zeros((1, 8, 8, 3), np.uint8),
        np.zeros((0, 8, 3), np.uint8),
        None,
    ],
)
def test_a_wrong_array_is_told_the_right_shape(wrong):
    with pytest.raises(InputError, match=r"uint8 RGB array of shape \(height, width, 3\)"):
        as_pixels(wrong)

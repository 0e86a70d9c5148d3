"""Any still picture to upright 8-bit RGB."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError
from PIL.ExifTags import Base
from pillow_heif import register_heif_opener

from dronespot.core.arrays import Pixels
from dronespot.core.errors import InputError, cause
from dronespot.core.regular_file import refuse_special
from dronespot.media.deep_grey import to_eight_bits

Picture = str | os.PathLike[str] | Image.Image | Pixels

IMAGE_SUFFIXES = frozenset(
    ".avif .bmp .heic .heif .hif .jfif .jpe .jpeg .jpg .pgm .png .ppm .tif .tiff .webp".split()  # noqa: SIM905
)
MAX_MEGAPIXELS = 120
_TOO_LARGE = f"larger than the limit of {MAX_MEGAPIXELS} megapixels"
# Pillow would otherwise also try formats that start other programs, such as EPS.
_FORMATS = ("AVIF", "BMP", "GIF", "HEIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")
_PREVIEW_OR_MASK = 0b101  # in the subfile type of a TIFF's page

register_heif_opener()


def as_pixels(picture: Picture) -> Pixels:
    """A path, a PIL image or an RGB array as pixels. An array is checked, not copied."""
    if isinstance(picture, str | os.PathLike):
        return read_image(picture)
    if isinstance(picture, Image.Image):
        picture = _to_rgb(ImageOps.exif_transpose(picture))
    expected = "expected a path, a PIL image or a uint8 RGB array of shape (height, width, 3)"
    if not isinstance(picture, np.ndarray):
        raise InputError(f"{expected}, got {type(picture).__name__}")
    if picture.dtype != np.uint8 or picture.shape[2:] != (3,) or not picture.size:
        raise InputError(f"{expected}, got {picture.dtype} of shape {picture.shape}")
    return np.ascontiguousarray(picture)


def read_image(path: str | os.PathLike[str]) -> Pixels:
    with _opened(path) as image:
        if (pictures := _count_pictures(image)) > 1:  # the first must not pass for them all
            raise InputError(f"holds {pictures} pictures; save them one by one, or as a video")
        ImageOps.exif_transpose(image, in_place=True)
        return _to_rgb(image)


def image_size(path: str | os.PathLike[str]) -> tuple[int, int]:
    """The upright width and height, from the header."""
    with _opened(path) as image:
        # Pillow's TIFF reader turns the size by itself.
        turned = image.format != "TIFF" and image.getexif().get(Base.Orientation) in (5, 6, 7, 8)
        return (image.height, image.width) if turned else image.size


def is_image(path: str) -> bool:
    """By its first bytes, for a file whose name does not say."""
    try:
        Image.open(path, formats=_FORMATS).close()
    except Image.DecompressionBombError:
        return True
    except Exception:  # as in `_opened`
        return False
    return True


def check_size(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1_000_000:
        raise InputError(f"{width}x{height} is {_TOO_LARGE}")


@contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[Image.Image]:
    refuse_special(path)
    try:
        with Image.open(path, formats=_FORMATS) as image:
            check_size(*image.size)
            yield image
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: {_TOO_LARGE}") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{path}: empty, or not a picture in a known format") from error
    except Exception as error:  # each decoder has its own words for damage, or for no memory
        raise InputError(f"{path}: {cause(error)}") from error


def _count_pictures(image: Image.Image) -> int:
    """Without previews, masks, depth maps and tiles."""
    main, size = image.tell(), image.size
    pages = ImageSequence.Iterator(image)
    if image.format == "TIFF":
        full = [not page.getexif().get(Base.NewSubfileType, 0) & _PREVIEW_OR_MASK for page in pages]
        if not full[0]:
            raise InputError("a raw photo, of which only the preview can be read; export it")
    elif image.format == "HEIF":
        full = [page.size == size for page in pages]
    else:
        return 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    image.seek(main)
    return sum(full)


def _to_rgb(image: Image.Image) -> Pixels:
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(to_eight_bits(np.asarray(image, np.float32)))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))

"""What lies on the picture and not in the scene: lettering, clocks, and dirt on the glass."""

import string

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from dronespot.synthetic.sprites import Sprite

_ALPHABETS = string.ascii_letters, string.ascii_uppercase, string.digits + "::--/", "+*#%&@<>=xX"
_HEIGHT = 56


def draw_lettering(rng: np.random.Generator) -> Sprite:
    """A few characters of a caption or a clock. The rest of their line lies outside the box."""
    alphabet = list(_ALPHABETS[rng.integers(len(_ALPHABETS))])
    lengths = rng.integers((0, 1, 0), (3, 4, 3))
    before, own, after = ("".join(rng.choice(alphabet, length)) for length in lengths)
    font, grey = ImageFont.load_default(_HEIGHT), int(rng.choice([20, 255], p=[0.3, 0.7]))
    ink = (grey,) * 3 if rng.random() < 0.75 else tuple(rng.integers(256, size=3).tolist())
    rim, stroke = ink if rng.random() < 0.5 else (255 - grey,) * 3, int(rng.integers(4))
    image = Image.new("RGBA", (round(font.getlength(before + own + after)) + 16, _HEIGHT + 24))
    pen = ImageDraw.Draw(image)
    pen.text((8, 4), before + own + after, ink, font, stroke_width=stroke, stroke_fill=rim)
    box = pen.textbbox((8 + font.getlength(before), 4), own, font, stroke_width=stroke)
    return Sprite(image.convert("RGBa"), np.array(box, float))


def draw_smudge(rng: np.random.Generator) -> Sprite:
    """Dirt, a drop or a flake, too near to be in focus."""
    mask = Image.new("L", (96, 96))
    for _ in range(rng.integers(1, 5)):
        centre, radii = rng.uniform(34, 62, 2), rng.uniform(8, 20, 2)
        ImageDraw.Draw(mask).ellipse([*centre - radii, *centre + radii], int(rng.uniform(70, 200)))
    image = Image.new("RGBA", mask.size, (int(rng.choice([30, 90, 255])),) * 3)
    image.putalpha(mask.filter(ImageFilter.GaussianBlur(rng.uniform(2, 6))))
    return Sprite(image.convert("RGBa"), np.array(mask.getbbox(), float))

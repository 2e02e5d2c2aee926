"""Words drawn on pictures, pages and screens."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont


def with_word(photo, word, height=0.08, angle=0, at=(0.5, 0.5), plate=False):
    """Return a photo with a word whose size is a share of the photo's shorter side.

    It is black on a white `plate`, or else white with a dark edge, so that it can be read anywhere.
    """
    photo = photo.convert("RGB")
    font = ImageFont.load_default(max(8, round(height * min(photo.size))))
    left, top, right, bottom = font.getbbox(word)
    margin, edge = font.size // 3, 0 if plate else 1 + font.size // 20
    size = right - left + 2 * margin, bottom - top + 2 * margin
    sign = Image.new("RGBA", size, "white" if plate else (0, 0, 0, 0))
    ImageDraw.Draw(sign).text(
        *((margin - left, margin - top), word, "black" if plate else "white", font),
        stroke_width=edge,
        stroke_fill="black",
    )
    sign = sign.rotate(angle, Image.Resampling.BICUBIC, expand=True)
    corner = [round(share * (a - b)) for share, a, b in zip(at, photo.size, sign.size, strict=True)]
    photo.paste(sign, corner, sign)
    return photo


def _sentence(random, words):
    letters = list("etaoinshrdlucmfwypvbg")
    return " ".join("".join(random.choice(letters, random.integers(2, 9))) for _ in range(words))


def page(seed, size=(850, 1100)):
    """Return a sheet of made-up text. All sheets have their lines in the same places."""
    random, sheet = np.random.default_rng(seed), Image.new("RGB", size, "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(18)
    for top in range(80, size[1] - 80, 28):
        draw.text((80, top), _sentence(random, 20), "black", font)
    draw.rectangle((size[0] - 80, 0, *size), "white")
    return sheet


def screenshot(seed, changed=8):
    """Return a phone's list of messages. Only the first `changed` of eight depend on the seed."""
    screen = Image.new("RGB", (720, 1520), (245, 246, 250))
    draw, font = ImageDraw.Draw(screen), ImageFont.load_default(30)
    draw.rectangle((0, 0, 720, 150), (20, 120, 110))
    for number in range(8):
        top, random = 190 + 160 * number, np.random.default_rng([seed * (number < changed), number])
        draw.ellipse((30, top, 130, top + 100), (90, 110, 140))
        draw.text((160, top + 30), _sentence(random, 4), (30, 30, 30), font)
    return screen

"""Pictures that are easy to tell apart, and what people do to them."""

import io

import numpy as np
from PIL import Image, ImageEnhance


def scene(seed, size=(128, 96)):
    """Return soft patches of colour. No two seeds look alike."""
    patches = np.random.default_rng(seed).integers(30, 200, (6, 8, 3), np.uint8)
    return Image.fromarray(patches).resize(size, Image.Resampling.BICUBIC)


def edited(image, dice):
    """Return a picture that is smaller, lighter, darker, slightly cropped or turned.

    Its `info` names the `change`, unless it still shows exactly what it did.
    """
    width, height = image.size
    match dice.randrange(4):
        case 0:
            scale = dice.randint(90, 160) / max(width, height)
            return image.resize((round(scale * width), round(scale * height)))
        case 1:
            factor = 1.2 if np.mean(image) < 115 else 0.85
            return _noting(ImageEnhance.Brightness(image).enhance(factor), f"times {factor}")
        case 2:
            left, top, right, bottom = (dice.uniform(0.01, 0.05) for _ in range(4))
            box = left * width, top * height, (1 - right) * width, (1 - bottom) * height
            return _noting(image.crop(box), f"cropped to {tuple(map(round, box))}")
    return image.transpose(Image.Transpose.ROTATE_90)


def _noting(image, change):
    image.info = {"change": change}
    return image


def save(image, path):
    """Write a JPEG as most editors do: under another name first."""
    content = io.BytesIO()
    image.save(content, "JPEG", quality=90)
    path.with_suffix(".tmp").write_bytes(content.getvalue())
    path.with_suffix(".tmp").replace(path)

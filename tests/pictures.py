"""Made-up pictures for tests."""

import numpy as np
from PIL import Image, ImageDraw

COLOURS = {"red": (200, 40, 40), "green": (40, 170, 60), "blue": (40, 70, 200)}


def picture(colour="red", seed=0, size=(96, 72)):
    """Return shapes in shades of one colour. No two seeds give the same picture."""
    random = np.random.default_rng([seed, *COLOURS[colour]])

    def shade(spread):
        values = COLOURS[colour] + random.integers(-spread, spread + 1, 3)
        return tuple(values.clip(0, 255).tolist())

    image = Image.new("RGB", size, shade(12))
    draw = ImageDraw.Draw(image)
    shape = {"red": draw.ellipse, "green": draw.rectangle, "blue": draw.ellipse}[colour]
    for _ in range(8):
        corner, extent = random.random(2) * size * 0.8, (0.1 + 0.3 * random.random(2)) * size
        shape([*corner, *(corner + extent)], fill=shade(35))
    return image


def save(path, colour="red", seed=0, size=(96, 72), **options):
    """Write a picture in the format that its name, or `format`, says."""
    path.parent.mkdir(parents=True, exist_ok=True)
    picture(colour, seed, size).save(path, **options)
    return path


def save_with(path, seed=0, taken=None, position=None, colour="red", tags=None, **options):
    """Write a picture with a camera's date, a position, and other Exif `tags` by number."""
    exif = Image.Exif()
    exif.update(tags or {})
    if taken:
        exif[0x8769] = {0x9003: taken}
    if position:
        north, east = position
        exif[0x8825] = {
            1: "NS"[north < 0],
            2: (abs(north), 0, 0),
            3: "EW"[east < 0],
            4: (abs(east), 0, 0),
        }
    return save(path, colour, seed, exif=exif, **options)


def fill(folder):
    """Write red/0.jpg to red/11.jpg, and likewise green and blue."""
    for colour in COLOURS:
        for seed in range(12):
            save(folder / colour / f"{seed}.jpg", colour, seed, quality=90)
    return folder


def save_raw(path, orientation=1, seed=0, size=(640, 480), taken=None):
    """Write sensor data with no preview, as a DNG: bright in its top left quarter."""
    import tifffile

    width, height = size
    sensor = np.random.default_rng(seed).integers(2000, 3000, (height, width), np.uint16)
    sensor[: height // 2, : width // 2] += 40_000
    tags = [
        (271, "s", 0, "Made-up"),
        (272, "s", 0, "Camera"),
        (274, "H", 1, orientation),
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50717, "I", 1, 65535),
        *[(36867, "s", 0, taken)] * bool(taken),
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, sensor, photometric=32803, extratags=tags, metadata=None)
    return path

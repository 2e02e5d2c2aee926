"""A made-up model with parts and words, which needs no download. It knows nothing but colours.

It is written as any model is: one module with a profile. Each of a picture's 16 squares is a part.
"""

import hashlib
import json
import zlib

import numpy as np
from PIL import Image, ImageColor

from desktop_cbir.base.arrays import unit
from desktop_cbir.base.parts import Bag, PartLocations
from desktop_cbir.descriptors import parts
from desktop_cbir.descriptors.neural import lexicon
from desktop_cbir.descriptors.profile import (
    CPU,
    ChannelProfile,
    Download,
    Profile,
    Sigmoid,
    TextProfile,
)

WIDTH, SIDE = 64, 4
WORDS = ["red", "green", "blue", "yellow", "magenta", "cyan", "white", "black", "grey"]
FILES = {"words.json": json.dumps(WORDS).encode()}
_WAVES = np.random.default_rng(0).normal(0, 0.012, (3, WIDTH // 2))
_CORNERS = np.array([(x, y) for y in range(SIDE) for x in range(SIDE)]) / SIDE
_GRID = PartLocations(
    np.hstack([_CORNERS, _CORNERS + 1 / SIDE]), _CORNERS + 0.5 / SIDE, np.ones(16)
)


def _of_colours(colours):
    """Return random Fourier features, whose cosine falls with the distance between two colours."""
    phases = np.asarray(colours, float) @ _WAVES
    return unit(np.hstack([np.sin(phases), np.cos(phases)])).astype(np.float32)


def _squares(image):
    return _of_colours(np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BOX)).reshape(-1, 3))


def _describe(_, image):
    squares = _squares(image)
    return [Bag(unit(squares.mean(0, keepdims=True))), Bag(squares, _GRID)]


def _describe_box(runtime, image, box):
    return [_describe(runtime, image)[0], Bag(parts.within(_squares(image), box)[None])]


def _describe_phrases(_, phrases):
    def colour(word):
        return ImageColor.getrgb(word) if word in WORDS else [zlib.crc32(word.encode()) % 9999] * 3

    return np.stack([unit(_of_colours([*map(colour, p.lower().split())]).mean(0)) for p in phrases])


def _build(source, target):
    words = json.loads((source / "words.json").read_bytes())
    lexicon.save(target, words, _describe_phrases(target, words))
    return "float32", CPU


PROFILE = Profile(
    name="tiny",
    title="Tiny: colours, and where they are",
    channels=(
        ChannelProfile("whole", WIDTH, text_weight=0.5),
        ChannelProfile("parts", WIDTH, has_parts=True, text_weight=1),
    ),
    describe=_describe,
    describe_box=_describe_box,
    text=TextProfile(_describe_phrases, "{}", 20, Sigmoid(10, 1.3), Sigmoid(1, 10)),
    download=Download(
        repository="nobody/tiny",
        revision="0" * 40,
        files={name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()},
        megabytes=1,
        build=_build,
    ),
)


def write_files(folder):
    """Write what its publisher would offer, and return the folder."""
    folder.mkdir(exist_ok=True)
    for name, content in FILES.items():
        (folder / name).write_bytes(content)
    return folder


def dotted(path, colour, square, seed):
    """Save a dull picture in which one of the 16 squares has a colour, unless that is None."""
    random = np.random.default_rng(seed)
    pixels = random.integers(90, 160, 3) + random.integers(-25, 25, (SIDE * SIDE, 3))
    if colour:
        pixels[square] = ImageColor.getrgb(colour)
    image = Image.fromarray(pixels.reshape(SIDE, SIDE, 3).astype(np.uint8))
    image = image.resize((96, 96), Image.Resampling.NEAREST)
    if path:
        image.save(path)
    return image


def fill(folder, count=48):
    """One picture in six has a red square, and one a blue one."""
    for number in range(count):
        colour = {0: "red", 1: "blue"}.get(number % 6)
        dotted(folder / f"{colour or 'plain'} {number}.png", colour, number % 16, number)
    return folder

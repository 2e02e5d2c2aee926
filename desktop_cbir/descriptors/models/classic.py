"""The `classic` descriptor: the five colour and texture features of Yap and Wu, section 4."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from desktop_cbir.base.arrays import Floats
from desktop_cbir.base.parts import Bag
from desktop_cbir.descriptors import colour, texture
from desktop_cbir.descriptors.profile import ChannelProfile, Profile, Runtime

if TYPE_CHECKING:
    from PIL import Image

# The length of each feature, in order, and its share of the distance between two photos.
FEATURES = (
    (170, 0.14),  # Colour histogram: whole picture
    (60, 0.10),  # Colour histogram: middle
    (180, 0.22),  # Colour auto-correlogram
    (81, 0.13),  # Colour moments: 3 x 3 cells
    (48, 0.02),  # Gabor: mean and deviation
    (66, 0.06),  # Gabor: shares of the orientations and scales
    (108, 0.07),  # Gabor: 3 x 3 cells
    (72, 0.13),  # Wavelet moments
    (36, 0.13),  # Wavelet moments: mean over deviation
)
_SIDE = 128


def describe(image: "Image.Image") -> Floats:
    """Return the 821 values of an RGB picture. Each is about within [-1, 1], to suit one byte."""
    from PIL import Image

    square = image.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)
    hsv = np.asarray(square.convert("HSV"), np.int32).transpose(2, 0, 1)
    lab = colour.to_lab(square)
    coarse, count = colour.quantise(hsv, hues=9, saturations=2, values=3, greys=6)
    middle = slice(_SIDE // 4, -_SIDE // 4)
    wavelets = np.sqrt(texture.wavelet_moments(lab, levels=4))
    parts = [
        np.sqrt(colour.colour_histogram(*colour.quantise(hsv, 18, 3, 3, 8))),
        np.sqrt(colour.colour_histogram(coarse[middle, middle], count)),
        colour.auto_correlogram(coarse, count, distances=(1, 3, 7)),
        colour.colour_moments(colour.grid_cells(lab, 3)),
        *_gabor_parts(lab[0]),
        wavelets / 1.5,
        wavelets[:, 0] / (wavelets[:, 1] + 0.01) / 1.5,
    ]
    return np.concatenate([part.ravel() for part in parts]).astype(np.float32)


def _gabor_parts(grey: Floats) -> list[Floats]:
    octaves = [np.sqrt(response) for response in texture.gabor_responses(grey, 4, 6)]
    overall = [octave.mean(0) for octave in octaves]
    shares = [octave / (mean + 0.02) for octave, mean in zip(octaves, overall, strict=True)]
    coarseness = [
        (coarse / (fine.mean(0)[::2, ::2] + coarse.mean(0) + 0.02)).mean((1, 2))
        for fine, coarse in pairwise(octaves)
    ]
    return [
        3 * np.stack([(octave.mean((1, 2)), octave.std((1, 2))) for octave in octaves]),
        np.stack([(share.mean((1, 2)), share.std((1, 2))) for share in shares]) / 2,
        np.stack(coarseness) / 2,
        3 * np.stack([colour.grid_cells(octave, 3).mean(-1) for octave in octaves[::2]]),
    ]


def _describe(_: Runtime, image: "Image.Image") -> list[Bag]:
    return [Bag(describe(image)[None])]


PROFILE = Profile(
    name="classic",
    title="Classic: colour and texture",
    channels=(ChannelProfile("whole", 821, groups=FEATURES),),
    describe=_describe,
    knows_subjects=False,
)

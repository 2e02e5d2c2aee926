"""Pictures and phrases, prepared for the models."""

import string
from pathlib import Path

import numpy as np
import sentencepiece
from PIL import Image

from desktop_cbir.base.arrays import Floats, Ints

_TOKENS, _END = 64, 1
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


def patches(model: str, image: Image.Image) -> Floats:
    """Return the whole of an RGB picture, squashed to a square, as (1, patches, their values)."""
    pixels: Floats = np.asarray(image.resize((224, 224), Image.Resampling.BICUBIC), np.float32)
    if model == "siglip":
        pixels, side = pixels / 127.5 - 1, 16
    else:
        pixels, side = (pixels / 255 - _IMAGENET_MEAN) / _IMAGENET_DEVIATION, 14
    count = 224 // side
    cut: Floats = pixels.reshape(count, side, count, side, 3).transpose(0, 2, 4, 1, 3)
    return cut.reshape(1, count * count, -1)


class Tokeniser:
    """SigLIP's tokeniser."""

    def __init__(self, folder: Path) -> None:
        proto = (folder / "spiece.model").read_bytes()
        self._pieces = sentencepiece.SentencePieceProcessor(model_proto=proto)

    def __call__(self, phrase: str) -> Ints:
        """Return (1, 64) tokens. A longer phrase is cut off."""
        plain = " ".join(phrase.lower().translate(_NO_PUNCTUATION).split())
        tokens = self._pieces.encode(plain)[: _TOKENS - 1]
        return np.array([tokens + [_END] * (_TOKENS - len(tokens))], np.int64)

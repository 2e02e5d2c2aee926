"""Pictures and phrases, prepared as each model's publisher prepares them."""

import string
from pathlib import Path

import numpy as np
import sentencepiece
from PIL import Image

from desktop_cbir.arrays import Floats, Ints

_TOKENS, _END = 64, 1
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


def patches(model: str, image: Image.Image) -> Floats:
    """Return an RGB picture as (1, patches, values of a patch)."""
    if model == "siglip":
        square = image.resize((224, 224), Image.Resampling.BICUBIC)
        pixels, side = np.asarray(square, np.float32) / 127.5 - 1, 16
    else:
        width, height = (256 * length // min(image.size) for length in image.size)
        left, top = (width - 224) // 2, (height - 224) // 2
        step = image.width / width, image.height / height
        box = left * step[0], top * step[1], (left + 224) * step[0], (top + 224) * step[1]
        square = image.resize((224, 224), Image.Resampling.BICUBIC, box)
        pixels = (np.asarray(square, np.float32) / 255 - _IMAGENET_MEAN) / _IMAGENET_DEVIATION
        side = 14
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

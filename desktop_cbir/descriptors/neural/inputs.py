"""Pictures and phrases, prepared for the models."""

import string
from collections.abc import Callable
from pathlib import Path

import numpy as np
import sentencepiece
from PIL import Image

from desktop_cbir.base.arrays import Floats, Ints

_TOKENS, _END, _PADDING = 64, 1, 0
_TABLE, _STEPS = "tokens.npy", "token-steps.npy"
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


def patches(model: str, image: Image.Image) -> Floats:
    """Return the whole of an RGB picture, squashed to a square, as (1, patches, their values)."""
    method = Image.Resampling.BILINEAR if model == "siglip2" else Image.Resampling.BICUBIC
    pixels: Floats = np.asarray(image.resize((224, 224), method), np.float32)
    if model.startswith("siglip"):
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


class Embedder:
    """SigLIP 2's tokeniser, with the table that `save_token_table` wrote."""

    def __init__(self, folder: Path) -> None:
        proto = (folder / "tokenizer.model").read_bytes()
        self._pieces = sentencepiece.SentencePieceProcessor(model_proto=proto)
        self._table, self._steps = (np.load(folder / name, "r") for name in (_TABLE, _STEPS))

    def tokens(self, phrase: str) -> list[int]:
        """Return 64 tokens. A longer phrase is cut off."""
        tokens = [*self._pieces.encode(" ".join(phrase.lower().split()))[: _TOKENS - 1], _END]
        return tokens + [_PADDING] * (_TOKENS - len(tokens))

    def __call__(self, phrase: str) -> Floats:
        """Return the (1, 64, d) rows of a phrase's tokens."""
        tokens = self.tokens(phrase)
        return np.asarray(self._table[tokens] * self._steps[tokens])[None]


def save_token_table(folder: Path, table: Floats) -> None:
    """Write a (tokens, d) table at a byte a value. The array is used up."""
    steps = np.maximum(table.max(1), -table.min(1)).clip(1e-12)[:, None] / 127
    table /= steps
    np.save(folder / _TABLE, np.rint(table, out=table).astype(np.int8))
    np.save(folder / _STEPS, steps)


PHRASE_READERS: dict[str, Callable[[Path], Callable[[str], Floats | Ints]]] = {
    "siglip": Tokeniser,
    "siglip2": Embedder,
}

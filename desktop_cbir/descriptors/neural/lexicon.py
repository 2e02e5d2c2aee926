"""Everyday words as a model understands them, encoded once when it is built."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from desktop_cbir.base import locations
from desktop_cbir.base.arrays import Floats

_FILE, _PHRASES = "lexicon.npz", "phrases.npz"
_DIRECTIONS, _EVENING = 256, 0.75


@dataclass(frozen=True, eq=False)
class Lexicon:
    """`vectors` is (words, d). `metric`, (d, m), keeps the directions in which they differ."""

    words: Sequence[str]
    vectors: Floats
    metric: Floats

    @cached_property
    def ordinary(self) -> Floats:
        """Return the average word. Some parts suit every word, so a fit is counted from this."""
        mean: Floats = self.vectors.mean(0)
        return mean

    @cached_property
    def by_word(self) -> dict[str, Floats]:
        """Return each word's vector, by the word in lower case."""
        return dict(zip(map(str.lower, self.words), self.vectors, strict=True))


def everyday_words(heading: str | None = None) -> list[str]:
    """Return the words of the shipped keyword list, or those under one of its main headings."""
    text = locations.resource("vocabulary.txt").read_text("utf-8")
    lines = (
        text.partition(f"[{heading}]")[2].partition("\n[")[0] if heading else text
    ).splitlines()
    return list(dict.fromkeys(w for line in lines if (w := line.strip()) and w[0] != "["))


def as_phrase(word: str, prompt: str) -> str:
    """Return what to encode for a tag, given a model's prompt."""
    return prompt.format(re.sub("[-_/]", " ", word))


def save_phrases(folder: Path, phrases: Sequence[str], vectors: Floats) -> None:
    """Write the phrases that suggestions will ask for, and their vectors, into a model's folder."""
    np.savez(folder / _PHRASES, phrases=np.array(phrases), vectors=vectors)


@lru_cache(maxsize=1)
def load_phrases(folder: Path) -> dict[str, Floats]:
    """Return their vectors by the phrase in lower case. A model that release 1 built has none."""
    if not (folder / _PHRASES).exists():
        return {}
    with np.load(folder / _PHRASES) as stored:
        return dict(zip(map(str.lower, stored["phrases"].tolist()), stored["vectors"], strict=True))


def save(folder: Path, words: Sequence[str], vectors: Floats) -> None:
    """Write the words and their (words, d) vectors into a model's folder."""
    _, spreads, directions = np.linalg.svd(vectors - vectors.mean(0), full_matrices=False)
    metric = directions[:_DIRECTIONS].T * spreads[:_DIRECTIONS] ** _EVENING
    np.savez(folder / _FILE, words=np.array(words), vectors=vectors, metric=metric)


@lru_cache(maxsize=1)
def load(folder: Path) -> Lexicon:
    """Return what `save` wrote."""
    with np.load(folder / _FILE) as stored:
        return Lexicon(stored["words"].tolist(), stored["vectors"], stored["metric"])

"""The writing in pictures, as a full-text index in the cache."""

from collections.abc import Mapping

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.text import plain_words
from desktop_cbir.catalogue.cache_file import CacheFile, healing

_SHORTEST_PREFIX = 4


def sought(text: str) -> list[tuple[str, bool]]:
    """Return a text's words in plain form, each with whether a longer word may start with it."""
    words = filter(None, map(plain_words, text.split()))
    return [(word, len(word) >= _SHORTEST_PREFIX and word.isalpha()) for word in words]


class OcrTexts:
    """A picture that has been looked at has a version, whether or not it shows any writing."""

    def __init__(self, file: CacheFile) -> None:
        self.file = file

    @healing
    def done(self, version: int) -> Ints:
        """Return the pictures that this version of the reader has looked at."""
        sql = "SELECT picture FROM writing_versions WHERE version = ?"
        return self.file.db.columns("picture", sql, version)[0]

    @healing
    def count(self) -> int:
        """Return how many pictures have been looked at."""
        return int(self.file.db.value("SELECT count(*) FROM writing_versions"))

    @healing
    def add(self, texts: Mapping[int, str], version: int) -> None:
        """Store what pictures say, which may be nothing."""
        db = self.file.db
        with db.transaction():
            db.many("REPLACE INTO writing_versions VALUES (?, ?)", ((p, version) for p in texts))
            db.many("DELETE FROM writing WHERE rowid = ?", zip(texts))
            rows = ((picture, plain_words(text), text) for picture, text in texts.items() if text)
            db.many("INSERT INTO writing (rowid, words, text) VALUES (?, ?, ?)", rows)

    @healing
    def of(self, picture: int) -> str:
        """Return what a picture says."""
        return self.file.db.value("SELECT text FROM writing WHERE rowid = ?", picture) or ""

    @healing
    def holding(self, word: str, as_prefix: bool) -> Ints:
        """Return the pictures with a plain word. In quotes, nothing is an operator to FTS5."""
        sql = "SELECT rowid AS picture FROM writing WHERE writing MATCH ?"
        return self.file.db.columns("picture", sql, f'"{word}"' + "*" * as_prefix)[0]

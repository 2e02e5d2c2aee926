"""Keywords as other programs store them, and the tags that they amount to."""

from collections.abc import Iterable
from dataclasses import dataclass

from desktop_cbir.base.text import MAX_TAG_LENGTH, tidy_tag


@dataclass(frozen=True)
class Keywords:
    """`flat` words have no place in a hierarchy; `paths` have `|` between their levels."""

    flat: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()

    @classmethod
    def of(cls, flat: Iterable[str] = (), paths: Iterable[str] = ()) -> "Keywords":
        """Return keywords in their stored form, each once."""
        return cls(_tidy(flat), _tidy(paths))

    def __or__(self, other: "Keywords") -> "Keywords":
        return Keywords.of(self.flat + other.flat, self.paths + other.paths)

    def __bool__(self) -> bool:
        return bool(self.flat or self.paths)

    @property
    def problem(self) -> str | None:
        """Say so if a keyword is too long to become a tag."""
        if any(len(word) > MAX_TAG_LENGTH for word in self.flat + self.paths):
            return f"A keyword of over {MAX_TAG_LENGTH:,} characters was left out."
        return None

    def tags(self, removed: Iterable[str] = ()) -> set[str]:
        """Return the tags: a flat word that repeats a level of a path is folded into that path.

        A path that the user `removed` still absorbs its levels, or they would surface as tags.
        """
        removed = set(removed)
        absorbed = levels([*self.paths, *removed])
        words = {*self.paths, *(word for word in self.flat if word not in absorbed)} - removed
        return {w for w in words if len(w) <= MAX_TAG_LENGTH and not w.startswith("darktable|")}


def levels(tags: Iterable[str]) -> dict[str, None]:
    """Return every level of the tags, in order and each once."""
    return {level: None for tag in tags for level in tag.split("|")}


def _tidy(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(tidy_tag, words))))

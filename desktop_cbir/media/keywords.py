"""Keywords as other programs store them, and the tags that they amount to."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from desktop_cbir.base.text import MAX_TAG_LENGTH, leaf, tidy_tag
from desktop_cbir.media.keyword_fields import FLAT

_DARKTABLES_OWN = re.compile(
    r"darktable\|(changed|exported|format|import|local-copy|mode|printed|problem|style)(\||$)"
)


@dataclass(frozen=True)
class Keywords:
    """`flat` words have no place in a hierarchy; `paths` have `|` between their levels.

    `lists` are the same by XMP field, whose name may follow a sidecar's style and a space.
    `writers` are the programs that have left their sign.
    """

    flat: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    lists: Mapping[str, list[str]] = field(default_factory=dict, compare=False)
    writers: tuple[str, ...] = field(default=(), compare=False)

    @classmethod
    def of(cls, flat: Iterable[str] = (), paths: Iterable[str] = ()) -> "Keywords":
        """Return keywords in their stored form, each once."""
        return cls(tidy(flat), tidy(paths))

    def __or__(self, other: "Keywords") -> "Keywords":
        return Keywords(
            *(tidy(self.flat + other.flat), tidy(self.paths + other.paths)),
            *({**other.lists, **self.lists}, tuple(sorted({*self.writers, *other.writers}))),
        )

    def __bool__(self) -> bool:
        return bool(self.flat or self.paths)

    @property
    def problem(self) -> str | None:
        """Say so if a keyword is too long to become a tag."""
        if any(len(word) > MAX_TAG_LENGTH for word in self.flat + self.paths):
            return f"A keyword of over {MAX_TAG_LENGTH:,} characters was left out."
        return None

    def tags(self, removed: Iterable[str] = (), known: Collection[str] = ()) -> set[str]:
        """Return the tags: a flat word that repeats a level of a path is folded into that path.

        A path that the user `removed` still absorbs its levels, or they would surface as tags.
        What another program made of a `known` or removed tag is that tag again.
        """
        removed = set(removed)
        absorbed = {*levels(whole := [*self.paths, *removed]), *with_slashes(whole)}
        said = {*self.paths, *(word for word in self.flat if word not in absorbed)}
        words = set(said)
        for tag in {*known, *removed}:
            for pieces in self.echoes(tag):
                if not (pieces.isdisjoint(said) or pieces <= {*known}):
                    words -= {*pieces, *(said & levels([tag]).keys() - {*self.paths})} - {*known}
                    words.add(tag)
            if "|" in tag and tag in said and (flattened := levels([tag]).keys()) <= said:
                words -= flattened - {*known}
        words -= removed
        words -= {word for word in words if _DARKTABLES_OWN.match(word) and word not in known}
        return {word for word in words if len(word) <= MAX_TAG_LENGTH}

    def lost_since(self, earlier: "Keywords", tags: Iterable[str]) -> set[str]:
        """Return those of the tags that a field had, and has no more although it is still there.

        An empty field may be one that a program does not write, so it never overrules another.
        """
        lost = set()
        for tag in tags:
            having = {name for name in self.lists if self._lists(tag, name)}
            fields = (self.lists.keys() - having) & earlier.lists.keys()
            if any(earlier._lists(tag, f) and (self.lists[f] or not having) for f in fields):
                lost.add(tag)
        return lost

    def _lists(self, tag: str, name: str) -> bool:
        forms = [{tag}, *self.echoes(tag)]
        if name.endswith(FLAT):
            forms += [{tag.replace("|", "/")}, *({*map(leaf, form)} for form in forms)]
        return any(form <= {*self.lists[name]} for form in forms)

    def echoes(self, tag: str) -> list[set[str]]:
        """Return the forms in which a tag has come back here.

        digiKam cuts it into levels at slashes. darktable cuts it into tags at commas, and some
        versions keep only the first; but beside the whole tag, that first is one of its own.
        """
        if "," not in tag and "/" not in tag:
            return []
        forms = []
        for text in tag, tag.replace("/", "|"):
            pieces = text.split(",")
            forms += [[text], pieces]
            is_beside = any({tag, *tidy(pieces[:1])} <= {*each} for each in self.lists.values())
            forms += [pieces[:1]] if "darktable" in self.writers and not is_beside else []
        found = ({*tidy(form)} for form in forms)
        return [each for each in found if each - {tag} and each <= {*self.paths, *self.flat}]


def levels(tags: Iterable[str]) -> dict[str, None]:
    """Return every level of the tags, in order and each once."""
    return {level: None for tag in tags for level in tag.split("|")}


def with_slashes(tags: Iterable[str]) -> set[str]:
    """Return the tags that have levels as Windows spells them among flat keywords: "Birds/Owl"."""
    return {tag.replace("|", "/") for tag in tags if "|" in tag}


def tidy(words: Iterable[str]) -> tuple[str, ...]:
    """Return words in their stored form, each once."""
    return tuple(dict.fromkeys(filter(None, map(tidy_tag, words))))

"""What a run of words names in a library: a date, a person, a place, a tag or the like."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from desktop_cbir.base.text import folded, readable, tidy_tag
from desktop_cbir.errors import InputError
from desktop_cbir.media.formats import is_shown
from desktop_cbir.records import KINDS, PEOPLE, PROPERTIES, Chip, Filter
from desktop_cbir.search.expression import Term
from desktop_cbir.search.parsing.dates import DateReader, spelled_date
from desktop_cbir.search.parsing.language import Language, key_of, singulars
from desktop_cbir.search.parsing.names import KnownNames

_PUNCTUATION = ",;.!?()"


class Found(NamedTuple):
    """A term. One that `is_ambiguous` describes the picture if a word stands beside it."""

    term: Term
    is_ambiguous: bool = False


@dataclass(frozen=True)
class TermReader:
    """Each method is given a `name`, and the whole of what was `typed` for it."""

    names: KnownNames
    language: Language
    dates: DateReader
    recognises_faces: bool

    def known(self, name: str, typed: str) -> Found | None:
        """Return what some words name, if they have no prefix. The library's own names lead."""
        name, key = name.strip(_PUNCTUATION) or name, key_of(name)
        if self.language.entry(key, "words") not in ("", "phrase"):
            return None
        tags = self._tags(key)
        # A fact that is also a keyword, as other programs make it, holds for photos with either.
        tagged = tuple(Filter(tags=(tag,)) for tag in tags)
        if fact := self._name(name, typed, tags):
            return Found(replace(fact, filters=fact.filters + tagged * bool(fact.filters)))
        found = self._date(name, typed) or self._measure(name, typed)
        if found and not (tags and found.is_ambiguous):
            return Found(
                replace(found.term, filters=found.term.filters + tagged), found.is_ambiguous
            )
        chip = Chip("tag", _label(name, tags), typed, restricts=False)
        if tags and self.names.is_album(tags):
            return Found(Term(replace(chip, restricts=True), tagged), is_ambiguous=True)
        if key == key_of(PEOPLE) and tags:  # Only a few of all the people have been named.
            return Found(Term(Chip("words", name, typed, restricts=False), tagged, words=name))
        if tags and key in self.names.people and (person := self._name(name.title(), typed, tags)):
            return Found(person, is_ambiguous=True)
        return Found(Term(chip, tags=tuple(tags))) if tags else None

    def corrected(self, name: str, typed: str) -> Found | None:
        """Return the name that some words miss by a small slip, unless they are everyday ones."""
        near = self.names.nearest(key := key_of(name))
        if near is None or self.language.is_word(key):
            return None
        found = self.known(near, typed)
        term = found.term if found else self.folder_or_file(near, typed)
        return Found(replace(term, chip=replace(term.chip, corrected=True))) if term else None

    def folder_or_file(self, name: str, typed: str) -> Term | None:
        """Return the folders and the files that have a name."""
        name = name.strip(_PUNCTUATION[:-2]) or name
        keys = [*singulars(key_of(name)), f"{key_of(name)}s"]
        indexes = self.names.folders, self.names.folders_without_numbers
        folders = dict.fromkeys(f for index in indexes for key in keys for f in index.get(key, []))
        files = self.names.files(name)
        if not (folders or files):
            return None
        labels = [readable(folder).rpartition("/")[2] for folder in folders]
        chip = Chip("folder" if folders else "file", _label(name, labels), typed)
        return Term(chip, tuple(map(Filter, folders)), files)

    def is_only_a_name(self, name: str) -> bool:
        """Return whether a folder's or a file's name could not describe a picture."""
        letters = re.findall(r"[^\W\d]{3,}", key_of(name))
        has_ending = is_shown(name)
        is_numbered = bool(re.search(r"\d", name))
        return has_ending or (is_numbered and not any(map(self.language.is_word, letters)))

    def is_known(self, prefix: str, name: str) -> bool:
        """Return whether several words after a prefix are one name."""
        key, names = key_of(name), self.names
        if prefix == "date":
            return self.dates.read(name) is not None
        if prefix == "is":
            return bool(self.language.entry(key, "properties"))
        if prefix in ("place", "file"):
            return bool(names.places([key]) if prefix == "place" else names.files(name))
        return prefix in ("person", "camera", "tag", "folder") and key in getattr(
            names, "people" if prefix == "person" else f"{prefix}s"
        )

    def exact(self, prefix: str, value: str, typed: str) -> Term:
        """Return the condition that a prefix states, or refuse it."""
        chip, word = Chip(prefix, value, typed), value.lower().strip(_PUNCTUATION)
        if prefix == "date":
            if (found := self._date(value.strip(_PUNCTUATION), typed)) is None:
                raise InputError(f"{typed} is no date. Write 2019, June 2019 or last summer.")
            return found.term
        if prefix == "is":
            if not (name := self.language.entry(key_of(value), "properties")):
                raise InputError(f"{typed} is not measured. Choose from: {', '.join(PROPERTIES)}.")
            return Term(replace(chip, value=name))
        if prefix == "rating":
            if not (stars := re.fullmatch(r"(?:>=)?([0-5])[+*★]?", word)):
                raise InputError(f"{typed} is no rating. Write rating:4 for four stars or more.")
            filters = [Filter(rating=int(stars[1]))]
        elif prefix == "kind":
            if (kind := word.removesuffix("s")) not in KINDS:
                raise InputError(f"{typed} is no kind. Write kind:photo or kind:video.")
            filters = [Filter(kind=kind)]
        elif prefix == "tag":
            filters = [Filter(tags=(tag,)) for tag in _closest(tidy_tag(value), self.names.tags)]
        elif prefix == "file":
            filters = [Filter(name=value)]
        elif prefix == "folder":
            filters = [Filter(each) for each in _closest(value.rstrip("/"), self.names.folders)]
        else:
            filters = [Filter(**{prefix: value})]  # type: ignore[arg-type]
        return Term(chip, tuple(filters))

    def _tags(self, key: str) -> list[str]:
        found = (self.names.tags.get(each) for each in (*singulars(key), f"{key}s"))
        return next(filter(None, found), [])

    def _name(self, name: str, typed: str, tags: list[str]) -> Term | None:
        """Return a person, a place or a camera. One named like a thing needs its capital."""
        names, key = self.names, key_of(name).removesuffix(" s")
        if self.language.is_thing(key) and not name[:1].isupper():
            return None
        if people := names.people.get(key):
            chip = Chip("person", _label(name, people), typed)
            filters = tuple(Filter(person=person) for person in people)
            if self.recognises_faces or (tags and not any(map(names.is_in_files, people))):
                own = map(names.tag_for, people) if self.recognises_faces else tags
                return Term(replace(chip, restricts=False), tags=tuple(own))
            return Term(chip, filters)
        if not key.isdigit() and names.places([key]):
            place = name if key == key_of(name) else name[:-2]
            return Term(Chip("place", place, typed), (Filter(place=place),))
        if cameras := names.cameras.get(key):
            filters = tuple(Filter(camera=camera) for camera in cameras)
            return Term(Chip("camera", _label(name, cameras), typed), filters)
        return None

    def _date(self, name: str, typed: str) -> Found | None:
        if (found := self.dates.read(name)) is None:
            return None
        is_standard = re.fullmatch(r"\d{4}(-\d\d|(-|\.\.)\d{4})*", name)
        value = name if is_standard else spelled_date(found.periods, self.language)
        return Found(Term(Chip("date", value, typed), periods=found.periods), found.is_ambiguous)

    def _measure(self, name: str, typed: str) -> Found | None:
        """Return a property, a kind of file or a rating."""
        language, key = self.language, key_of(name.replace("★", " stars"))
        if found := language.entry(key, "properties"):
            term = Term(Chip("is", found, typed))
        elif found := language.entry(key, "kinds"):
            term = Term(Chip("kind", found, typed), (Filter(kind=found),))
        elif stars := self._stars(key):
            term, key = (
                Term(Chip("rating", str(stars), typed), (Filter(rating=stars),)),
                key.split()[-1],
            )
        else:
            return None
        return Found(term, key in language.ambiguous)

    def _stars(self, key: str) -> int:
        """Return the number in "at least 4 stars" or "rated 3 or higher", or else 0."""
        stars, rated, at_least = (
            "|".join(map(key_of, self.language.spellings("words", entry)))
            for entry in ("stars", "rated", "at_least")
        )
        more = f"(?:(?:{at_least}) )?"
        found = re.fullmatch(rf"((?:{rated}) )?{more}(\w+) {more}((?:{stars}) )?{more}", f"{key} ")
        if not (found and (found[1] or found[3])) or self.language.entry(found[2], "words"):
            return 0
        number = self.language.entry(found[2], "numbers") or found[2]
        return int(number) if number in ("1", "2", "3", "4", "5") else 0


def _label(name: str, meanings: list[str]) -> str:
    return meanings[0] if len(set(meanings)) == 1 else name


def _closest(value: str, index: dict[str, list[str]]) -> list[str]:
    """Return the names with a value's words or, if any has its signs too, only those."""
    alike = index.get(key_of(value), [])
    ends = (folded(value), *(folded(f"{sign}{value}") for sign in "|/"))
    same = [n for n in alike if (own := folded(readable(n))) == ends[0] or own.endswith(ends[1:])]
    return same or alike

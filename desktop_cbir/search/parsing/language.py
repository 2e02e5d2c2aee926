"""The words that the search box knows: those of English, and those of the user's own language."""

import locale
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from desktop_cbir.base import locations
from desktop_cbir.base.text import folded, plain_words
from desktop_cbir.descriptors.neural.lexicon import everyday_words

if TYPE_CHECKING:
    from babel import Locale

_SECTIONS = "words", "properties", "kinds", "dates", "numbers", "ordinals", "decades", "holidays"
# The countries whose people mostly have their summer from December to February.
_SOUTH = "AR AU BO BR BW CL LS MG MU MZ NA NZ PE PY RE SZ UY ZA ZM ZW"
# About 5,000 English words are used this often in the dictionary's texts.
_COMMON = 10_000


class Sense(NamedTuple):
    """One meaning of a word: the section of the language's table, and the entry in it."""

    section: str
    entry: str


def key_of(name: str) -> str:
    """Return the form in which a typed name is looked up. Some names hold no letter."""
    return plain_words(name) or folded(name)


class Language:
    """The tables of English and of the locale for `words`. `dates` is the locale for dates."""

    def __init__(self, words: "Locale", dates: "Locale") -> None:
        self.dates = dates
        self._locales = {each.language: each for each in (dates.parse("en_GB"), words, dates)}
        files = (locations.resource(f"languages/{code}.toml") for code in self._locales)
        self._tables: list[dict[str, Any]] = [
            tomllib.loads(file.read_text("utf-8")) for file in files if file.exists()
        ]

    def senses(self, key: str) -> list[Sense]:
        """Return what a word or a phrase may mean."""
        return self._senses.get(key, [])

    def entry(self, key: str, section: str) -> str:
        """Return the first entry of a section that holds a word or a phrase, if any does."""
        return next((sense.entry for sense in self.senses(key) if sense.section == section), "")

    def spellings(self, section: str, entry: str) -> list[str]:
        """Return the ways to write an entry, those of the user's own language first."""
        found = (table.get(section, {}).get(entry, "") for table in reversed(self._tables))
        return [spelling for each in found for spelling in _split(each)]

    def is_thing(self, key: str) -> bool:
        """Return whether a word names a common subject of photos, or several of one."""
        return not self._things.isdisjoint(singulars(key))

    def is_creature(self, key: str) -> bool:
        """Return whether a word names a kind of animal or person."""
        return not self._creatures.isdisjoint(singulars(key))

    def is_word(self, key: str) -> bool:
        """Return whether all the words of a key are in a dictionary."""
        return all(
            self.senses(word) or self.is_thing(word) or word in self._dictionary
            for word in key.split()
        )

    def is_common(self, key: str) -> bool:
        """Return whether a word is among the commonest, as "nice" is and "Paris" is not."""
        return self._dictionary.get(key, 0) >= _COMMON

    def is_colour(self, word: str) -> bool:
        """Return whether a word is a colour."""
        return bool(self.other_colours(word))

    def other_colours(self, word: str) -> list[str]:
        """Return the other colours in the same form as a word, if that is a colour."""
        for table in reversed(self._tables):
            colours = list(map(_split, table.get("colours", [])))
            for own in colours:
                if key_of(word) in (keys := list(map(key_of, own))):
                    form = keys.index(key_of(word))
                    return [each[min(form, len(each) - 1)] for each in colours if each is not own]
        return []

    @cached_property
    def ambiguous(self) -> set[str]:
        """Return the months, properties and kinds that may also describe the picture."""
        return self._listed("ambiguous")

    @cached_property
    def individuals(self) -> set[str]:
        """Return the tags whose children are names."""
        return self._listed("individuals")

    @property
    def adjectives_follow(self) -> bool:
        """Return whether an adjective may stand after its noun."""
        return any(table.get("adjectives_follow") for table in self._tables)

    @property
    def has_month_first(self) -> bool:
        """Return whether 06/07/2019 is in June."""
        return bool(re.match("[^d]*M", self.dates.date_formats["short"].pattern))

    @property
    def is_southern(self) -> bool:
        """Return whether the user's summer is the northern winter."""
        return self.dates.territory in _SOUTH.split()

    def _listed(self, name: str) -> set[str]:
        return {key_of(each) for table in self._tables for each in _split(table.get(name, ""))}

    @cached_property
    def _things(self) -> set[str]:
        return set(map(plain_words, everyday_words()))

    @cached_property
    def _creatures(self) -> set[str]:
        return set(map(plain_words, [*everyday_words("Animals"), *everyday_words("People")]))

    @cached_property
    def _senses(self) -> dict[str, list[Sense]]:
        senses = defaultdict[str, list[Sense]](list)
        for spelling, sense in self._entries():
            if sense not in senses[key := key_of(spelling)]:
                senses[key].append(sense)
        return dict(senses)

    def _entries(self) -> Iterator[tuple[str, Sense]]:
        for table in self._tables:
            for section in _SECTIONS:
                for entry, spellings in table.get(section, {}).items():
                    yield from ((each, Sense(section, entry)) for each in _split(spellings))
        yield from ((thing, Sense("words", "phrase")) for thing in self._things if " " in thing)
        for each in self._locales.values():
            for form in "format", "stand-alone":
                for section, names in (
                    ("months", each.months[form]["wide"]),
                    ("short months", each.months[form]["abbreviated"]),
                    (
                        "short months",
                        {n: name[:3] for n, name in each.months[form]["wide"].items()},
                    ),
                    ("weekdays", each.days[form]["wide"]),
                ):
                    yield from ((name, Sense(section, str(n))) for n, name in names.items())
        yield "sept", Sense("short months", "9")

    @cached_property
    def _dictionary(self) -> dict[str, int]:
        """How often each word is used. It is slow to load, and few searches need it."""
        from spellchecker import SpellChecker

        codes = [code for code in self._locales if code in SpellChecker.languages()]
        checker: SpellChecker = SpellChecker(language=codes)
        return {
            word if word.isascii() else plain_words(word): count
            for word, count in checker.word_frequency.items()
        }


def singulars(key: str) -> list[str]:
    """Return a key, and what it would be without a plural's or a possessive's ending."""
    stems = [key.removesuffix(ending).strip() for ending in ("s", "es")]
    return list(dict.fromkeys([key, *stems, re.sub("ies$", "y", key)]))


def user_language() -> Language:
    """Return the language of the user's locale. The environment is read at each call."""
    from babel import default_locale

    words = default_locale(("LANGUAGE", "LC_ALL", "LC_MESSAGES")) or locale.getdefaultlocale()[0]
    return _language(words or "", default_locale(("LC_ALL", "LC_TIME", "LANG")) or words or "")


@cache
def _language(words: str, dates: str) -> Language:
    return Language(_locale(words), _locale(dates))


def _locale(name: str) -> "Locale":
    from babel import Locale, UnknownLocaleError

    with suppress(ValueError, UnknownLocaleError):
        return Locale.parse(name)
    return Locale("en", "US")


def _split(spellings: str) -> list[str]:
    return [each.strip() for each in spellings.split(",") if each.strip()]

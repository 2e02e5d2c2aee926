"""The words that may be suggested before the user has used them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from desktop_cbir.base import locations
from desktop_cbir.base.text import ancestors, checked_tag, folded, leaf, readable, tidy_tag
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.errors import InputError, explained
from desktop_cbir.records import AnyPath

_SETTING = "keyword list"
_MOST_KEYWORDS = 20_000


def load_keyword_list(catalogue: Catalogue, path: AnyPath | None) -> int:
    """Use a file's keywords in place of the shipped ones, or None to go back. Return how many."""
    keywords = None if path is None else read_keyword_list(Path(path).expanduser())
    catalogue.settings.set(_SETTING, keywords)
    return len(keywords or shipped_keywords())


def current_keywords(catalogue: Catalogue) -> list[str]:
    """Return the user's keyword list, or else the shipped one."""
    return catalogue.labels.learned(catalogue.settings.get(_SETTING) or shipped_keywords())


@cache
def shipped_keywords() -> list[str]:
    """Return the program's own everyday words."""
    return read_keyword_list(locations.resource("vocabulary.txt"))


def read_keyword_list(path: Path) -> list[str]:
    """Return the tags in a UTF-8 file of one keyword a line, with tabs to indent the levels.

    A line with others below it is only a level.
    """
    name = readable(str(path))
    try:
        with explained(f"read the keyword list {name}"):
            lines = path.read_text("utf-8-sig").splitlines()
        keywords = list(dict.fromkeys(_tags(lines)))
    except UnicodeDecodeError as error:
        raise InputError(f"The keyword list {name} is not UTF-8 text. Save it as UTF-8.") from error
    levels = {level for keyword in keywords for level in ancestors(keyword)}
    keywords = [keyword for keyword in keywords if keyword not in levels]
    if not 0 < len(keywords) <= _MOST_KEYWORDS:
        raise InputError(
            f"The keyword list {name} has {len(keywords):,} keywords, "
            f"and must have from 1 to {_MOST_KEYWORDS:,}."
        )
    return keywords


def _tags(lines: Iterable[str]) -> Iterator[str]:
    """Yield the tags. In Lightroom's notation {a synonym} and [a heading] are not keywords."""
    above: list[tuple[int, str]] = []
    for number, line in enumerate(lines, 1):
        if "\0" in line:
            raise InputError(f"Line {number} of the keyword list is not text. Save it as UTF-8.")
        word, indent = line.strip(), len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
        if "\t" in word:
            raise InputError(f"Line {number} of the keyword list has columns. Keep one a line.")
        heading = word[:1] + word[-1:] == "[]"
        if word[:1] + word[-1:] == "{}" or not (word := tidy_tag(word[1:-1] if heading else word)):
            continue
        above = [*(level for level in above if level[0] < indent), (indent, word)]
        if not heading:
            yield checked_tag("|".join(level for _, level in above))


def stem(tag: str) -> str:
    """Return a form that a tag shares with its other spellings: in any case, singular or plural."""
    word = re.sub(r"[\W_]+", "", folded(leaf(tag))) or tag
    return re.sub(r"(?<=...)(?:e|y|ie)$", "", re.sub(r"(?<=..[^s])s$", "", word))


def kinds_of(keywords: Sequence[str]) -> dict[int, list[int]]:
    """Return the places of each general word's kinds: under Flowers, those of Flower are all."""
    groups = [keyword.rpartition("|")[0] for keyword in keywords]
    return {
        at: [other for other, its in enumerate(groups) if its == group]
        for at, group in enumerate(groups)
        if group and stem(group) == stem(keywords[at])
    }


def unused(keywords: Iterable[str], used: Iterable[str]) -> list[str]:
    """Return the keywords that repeat no level of a tag in use."""
    taken = {stem(level) for tag in used for level in tag.split("|")}
    return [keyword for keyword in keywords if stem(keyword) not in taken]

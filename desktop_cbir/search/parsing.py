"""Reading the search box: which words name a fact, and which describe the picture."""

import re
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

from desktop_cbir.base.text import folded, leaf, plain_words, readable, tidy_tag
from desktop_cbir.errors import InputError
from desktop_cbir.records import KINDS, Chip, Filter
from desktop_cbir.search.names import FILLERS, KnownNames, everyday, key_of
from desktop_cbir.search.periods import period

PREFIXES = "place", "person", "camera", "rating", "tag", "text", "kind", "folder", "date"
MAX_SEARCH_LENGTH = 10_000
_PREFIX = f"(?:(?P<prefix>{'|'.join(PREFIXES)}):\\s*)"
_QUOTES = '"“”„'
_TOKEN = re.compile(
    f"{_PREFIX}?(?:[{_QUOTES}](?P<quoted>[^{_QUOTES}]*)[{_QUOTES}]|(?P<bare>\\S+))", re.IGNORECASE
)
_UNFINISHED = re.compile(f"(?<!\\S){_PREFIX}[{_QUOTES}]?(?P<value>[^{_QUOTES}:]*)$", re.IGNORECASE)
_MOST_WORDS_IN_A_NAME = 6
_PUNCTUATION = ",;.!?()"


@dataclass(frozen=True)
class Term:
    """A chip, with the filters of which a photo must pass one, or else the tags that it names."""

    chip: Chip
    filters: tuple[Filter, ...] = ()
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class ParsedText:
    """The `words` that describe the picture, the same as they were `typed`, and the rest."""

    words: str = ""
    typed: str = ""
    terms: tuple[Term, ...] = ()

    @property
    def chips(self) -> list[Chip]:
        """Return what the other words were taken for."""
        return [term.chip for term in self.terms]

    @property
    def tags(self) -> list[tuple[str, ...]]:
        """Return, for each name of a tag, the tags that it may mean."""
        return [term.tags for term in self.terms if term.tags]

    @property
    def phrase(self) -> str:
        """Return what a model is asked. A private name, such as a pet's, would mislead it."""
        named = [leaf(tags[0]) for tags in self.tags if key_of(leaf(tags[0])) in everyday()]
        return self.words and " ".join([self.words, *named])


class _Token(NamedTuple):
    prefix: str
    value: str
    is_quoted: bool
    typed: str


def parse(text: str, names: KnownNames) -> ParsedText:
    """Take the longest known name at each word. Whatever stands in quotes is plain words."""
    if len(text) > MAX_SEARCH_LENGTH:
        raise InputError(f"The search is too long: the limit is {MAX_SEARCH_LENGTH:,} characters.")
    tokens = [
        _Token((m["prefix"] or "").lower(), m["bare"] or m["quoted"], not m["bare"], m[0])
        for m in _TOKEN.finditer(text)
    ]
    terms: list[Term] = []
    left: list[_Token] = []
    while tokens:
        if (found := _longest_term(tokens, names)) is None:
            left.append(tokens.pop(0))
            continue
        while left and left[-1].typed.lower() in FILLERS:  # As in "the tram in Lisbon".
            left.pop()
        terms.append(found[0])
        del tokens[: found[1]]
    if terms and all(token.typed.lower() in FILLERS for token in left):
        left = []
    words, typed = " ".join(t.value for t in left).strip(), " ".join(t.typed for t in left)
    return ParsedText(words if terms else words or text, typed, tuple(dict.fromkeys(terms)))


def completions(text: str, names: KnownNames, most: int) -> list[str]:
    """Return the text with its last words made into a known name, the likeliest first."""
    prefix = ""
    if unfinished := _UNFINISHED.search(text):
        prefix = unfinished["prefix"].lower()
        fragments = [(unfinished.start(), plain_words(unfinished["value"]))]
    else:
        starts = [word.start() for word in re.finditer(r"\S+", text)][-3:]
        fragments = [(at, key) for at in starts if (key := plain_words(text[at:]))]
    if not prefix and (text[-1:].isspace() or text[-1:] in _QUOTES):
        return []
    offers = [offer for offer in names.offers if offer[1] == prefix or not prefix]
    offers = offers if prefix else [offer for offer in offers if offer[1] != "tag"]
    found: dict[str, None] = {}
    for start, typed in fragments:
        leading = (offer for offer in offers if offer[0].startswith(typed))
        for _, kind, name in chain(leading, (o for o in offers if f" {typed}" in o[0])):
            if len(found) < most:
                found[text[:start] + (spelled(kind, name) if kind else name)] = None
    return list(found)


def spelled(prefix: str, value: str) -> str:
    """Return how an exact condition is typed."""
    value = re.sub(f"[{_QUOTES}]", " ", value)
    return f'{prefix}:"{value}"' if re.search(r"\s", value) else f"{prefix}:{value}"


def _longest_term(tokens: list[_Token], names: KnownNames) -> tuple[Term, int] | None:
    """Return the term that starts at the first token, and how many tokens it takes."""
    first, run = tokens[0], tokens[:1]
    for token in () if first.is_quoted else tokens[1:_MOST_WORDS_IN_A_NAME]:
        if token.prefix or token.is_quoted:
            break
        run.append(token)
    for length in range(len(run), 0, -1) if first.prefix or not first.is_quoted else ():
        name = " ".join(token.value for token in run[:length])
        typed = " ".join(token.typed for token in run[:length])
        known = _known(name.strip(_PUNCTUATION) or name, typed, first.prefix, names)
        if first.prefix and (length == 1 or known):
            return _exact(first.prefix, name, typed, names), length
        if known:
            return known, length
    return None


def _known(name: str, typed: str, prefix: str, names: KnownNames) -> Term | None:
    """Return what a name is in this library. After a prefix, it can be only that."""
    key = key_of(name)
    if prefix == "folder":
        return Term(Chip(prefix, name, typed)) if key in names.folders else None
    tags = names.tags.get(key, []) if prefix in ("", "tag") and key not in FILLERS else []
    # A fact that is also a keyword, as other programs make it, holds for the photos with either.
    tagged = tuple(Filter(tags=(tag,)) for tag in tags)
    if prefix in ("", "date") and (days := period(name)):
        return Term(Chip("date", name, typed), (Filter(since=days[0], until=days[1]), *tagged))
    if prefix or key not in everyday() or (name[:1].isupper() and key not in FILLERS):
        if prefix in ("", "person") and (people := names.people.get(key)):
            chip = Chip("person", _label(name, people), typed)
            if names.recognises_faces and not prefix:  # Their face finds them in other photos too.
                return Term(replace(chip, restricts=False), tags=tuple(map(names.tag_for, people)))
            if prefix or not tags or any(map(names.is_in_files, people)):
                return Term(chip, tuple(Filter(person=person) for person in people) + tagged)
        if prefix in ("", "place") and not key.isdigit() and names.places([key]):
            return Term(Chip("place", name, typed), (Filter(place=name), *tagged))
        if prefix in ("", "camera") and (cameras := names.cameras.get(key)):
            filters = tuple(Filter(camera=camera) for camera in cameras)
            return Term(Chip("camera", _label(name, cameras), typed), filters + tagged)
    return Term(Chip("tag", _label(name, tags), typed, False), tags=tuple(tags)) if tags else None


def _label(name: str, meanings: list[str]) -> str:
    return meanings[0] if len(meanings) == 1 else name


def _exact(prefix: str, value: str, typed: str, names: KnownNames) -> Term:
    if not (value := value.strip()):
        raise InputError(f"Nothing follows {prefix}: in the search.")
    word = value.lower().strip(_PUNCTUATION)
    if prefix == "rating":
        if not (stars := re.fullmatch(r"(?:>=)?([0-5])[+*★]?", word)):
            raise InputError(f"{typed} is no rating. Write rating:4 for four stars or more.")
        filters = [Filter(rating=int(stars[1]))]
    elif prefix == "kind":
        if (kind := word.removesuffix("s")) not in KINDS:
            raise InputError(f"{typed} is no kind. Write kind:photo or kind:video.")
        filters = [Filter(kind=kind)]
    elif prefix == "date":
        if (days := period(word)) is None:
            raise InputError(f"{typed} is no date. Write 2019, 2019-06, 2019-06-15 or 2018-2020.")
        filters = [Filter(since=days[0], until=days[1])]
    elif prefix == "tag":
        filters = [Filter(tags=(tag,)) for tag in _closest(tidy_tag(value), names.tags)]
    elif prefix == "folder":
        filters = [Filter(folder) for folder in _closest(value.rstrip("/"), names.folders)]
    else:
        filters = [Filter(**{prefix: value})]  # type: ignore[arg-type]
    return Term(Chip(prefix, value, typed), tuple(filters))


def _closest(value: str, index: dict[str, list[str]]) -> list[str]:
    """Return the names with a value's words or, if any has its signs too, only those."""
    alike = index.get(key_of(value), [])
    ends = (folded(value), *(folded(f"{sign}{value}") for sign in "|/"))
    same = [n for n in alike if (own := folded(readable(n))) == ends[0] or own.endswith(ends[1:])]
    return same or alike

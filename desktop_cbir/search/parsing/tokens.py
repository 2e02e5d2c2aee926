"""Splitting a search's text into words, quotations, prefixed values and signs."""

import re
from typing import NamedTuple

from desktop_cbir.errors import InputError

PREFIXES = (
    "place",
    "person",
    "camera",
    "rating",
    "tag",
    "text",
    "kind",
    "folder",
    "file",
    "date",
    "is",
)
QUOTES = '"“”„«»'
MAX_LENGTH, MAX_WORDS = 10_000, 64
PREFIX = f"(?P<prefix>{'|'.join(PREFIXES)}):\\s*"

_SIGNS = {",": "comma", ";": "comma", "(": "open", ")": "close"}
_TOKEN = re.compile(
    rf"""(?P<minus>(?<![^\s,(])[-−](?=[^\s\-−]))
       |(?P<sign>[,;()])
       |(?:{PREFIX})?[{QUOTES}](?P<quoted>[^{QUOTES}]*)(?P<closed>[{QUOTES}])?
       |{PREFIX.replace("prefix", "bare_prefix")}(?P<value>(?:\(\S*\)|\S*[^\s,;)])?)
       |(?P<word>[ld]['’](?=\w)|[^\s,;(){QUOTES}]+)""",
    re.IGNORECASE | re.VERBOSE,
)


class Token(NamedTuple):
    """A `value` and where it was typed. `kind` is "word", "quoted", or the name of a sign."""

    kind: str
    value: str
    start: int
    end: int
    prefix: str = ""

    @property
    def is_word(self) -> bool:
        """Return whether it is a word with no quotes and no prefix."""
        return self.kind == "word" and not self.prefix


def checked_length(text: str) -> str:
    """Return a text to search for, unless it is past the limits."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"The search is too long: the limit is {MAX_LENGTH:,} characters.")
    if (count := len(re.findall(r"\w+", text))) > MAX_WORDS:
        raise InputError(f"The search is too long: {count:,} words, and the limit is {MAX_WORDS}.")
    return text


def tokens_of(text: str) -> list[Token]:
    """Return a text's tokens, or refuse it."""
    tokens = []
    for found in _TOKEN.finditer(checked_length(text)):
        prefix = (found["prefix"] or found["bare_prefix"] or "").lower()
        if found["quoted"] is not None:
            if not found["closed"]:
                raise InputError("The search has a quotation mark that is never closed.")
            kind, value = "quoted", found["quoted"].strip()
        else:
            kind = "minus" if found["minus"] else _SIGNS.get(found["sign"], "word")
            value = found["value"] if prefix else found[0]
        if prefix and not value:
            raise InputError(f"Nothing follows {prefix}: in the search.")
        tokens += [Token(kind, value, *found.span(), prefix)] if value else []
    if len(tokens) > 2 * MAX_WORDS:
        raise InputError(f"The search is too long: the limit is {2 * MAX_WORDS} words and signs.")
    return tokens


def quoted(words: str) -> str:
    """Return words in quotes, so that they describe the picture and nothing else."""
    return '"{}"'.format(re.sub(f"[{QUOTES}]", " ", words).strip())


def prefixed(prefix: str, value: str) -> str:
    """Return how an exact condition is typed."""
    return f"{prefix}:{quoted(value) if re.search(f'[ ,;(){QUOTES}]', value) else value}"

"""Completing the last words of a search to a name that the library knows."""

import re
from itertools import chain

from desktop_cbir.base.text import plain_words
from desktop_cbir.search.parsing.names import KnownNames
from desktop_cbir.search.parsing.tokens import PREFIX, QUOTES, prefixed

_UNFINISHED = re.compile(
    rf"(?<![^\s(-]){PREFIX}[{QUOTES}]?(?P<value>[^{QUOTES}:]*)$", re.IGNORECASE
)


def completions(text: str, names: KnownNames, most: int) -> list[str]:
    """Return the text with its last words made into a known name, the likeliest first."""
    prefix = ""
    if unfinished := _UNFINISHED.search(text):
        prefix = unfinished["prefix"].lower()
        fragments = [(unfinished.start(), plain_words(unfinished["value"]))]
    else:
        starts = [word.start() for word in re.finditer(r"\S+", text)][-3:]
        fragments = [(at, key) for at in starts if (key := plain_words(text[at:]))]
    if not prefix and (text[-1:].isspace() or text[-1:] in QUOTES):
        return []
    offers = [offer for offer in names.offers if offer[1] == prefix or not prefix]
    offers = offers if prefix else [offer for offer in offers if offer[1] != "tag"]
    found: dict[str, None] = {}
    for start, typed in fragments:
        leading = (offer for offer in offers if offer[0].startswith(typed))
        for _, kind, name in chain(leading, (o for o in offers if f" {typed}" in o[0])):
            if len(found) < most:
                found[text[:start] + (prefixed(kind, name) if kind else name)] = None
    return list(found)

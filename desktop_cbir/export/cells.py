"""How a table's cell holds a list of tags, and stays text in a spreadsheet."""

import re
from collections.abc import Iterable

from desktop_cbir.base.text import tidy_tag

# Spreadsheets run a cell that starts with one of these signs, and some also start a cell after a
# semicolon, a tab or a line break. A leading space is guarded too, because reading trims it.
_SIGN = r"""['"]*[-=+@\uff0d\uff1d\uff0b\uff20]"""
_PLACES = (r"\A{}(?=" + _SIGN + r"|'*\s)", r"(?<=[;\t\r\n]){}(?=" + _SIGN + ")")
_NEEDS_GUARD = re.compile("|".join(place.format("") for place in _PLACES))
_GUARD = re.compile("|".join(place.format("'") for place in _PLACES))
_ONE_TAG = re.compile(r'\s*"((?:[^"]|"")*)"\s*(?:;|$)|([^;\r\n]+)')


def guarded(cell: str) -> str:
    """Return a cell that no spreadsheet takes for a formula."""
    return _NEEDS_GUARD.sub("'", cell)


def unguarded(cell: str) -> str:
    """Return the text that `guarded` was given."""
    return _GUARD.sub("", cell)


def joined(tags: Iterable[str]) -> str:
    """Return tags as one cell."""

    def quoted(tag: str) -> str:
        return '"' + tag.replace('"', '""') + '"' if ";" in tag or tag.startswith('"') else tag

    return "; ".join(map(quoted, tags))


def split(cell: str) -> list[str]:
    """Return a cell's tags, which semicolons or line breaks keep apart."""
    tags = (quoted.replace('""', '"') or plain for quoted, plain in _ONE_TAG.findall(cell))
    return [tag.strip() for tag in tags if tidy_tag(tag)]

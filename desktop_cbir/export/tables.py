"""The one reader of tables, as people and their spreadsheets save them."""

import csv
import io
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from desktop_cbir.base.text import folded, readable
from desktop_cbir.errors import InputError, explained

_SEPARATORS = ",;\t|"
_MOST_ROWS_ABOVE_HEADER = 100
_LONGEST_CELL = 2**31 - 1

Columns = Mapping[str, Sequence[str]]


def read_table(
    path: str | os.PathLike[str], columns: Columns, optional: Collection[str] = ()
) -> list[dict[str, str]]:
    """Return a UTF-8 table's rows as trimmed text, by the names in `columns`.

    `columns` gives each name's other spellings. The header is the first row that has them all,
    bar the `optional` ones, which read as "" when absent. Empty rows are left out.
    """
    name = readable(os.fspath(path))
    try:
        with explained(f"read {name}"):
            text = Path(path).expanduser().read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as “CSV UTF-8”.") from None
    csv.field_size_limit(_LONGEST_CELL)
    separator, header_line, places = _find_header(name, text, columns, optional)
    rows = _rows(name, text, separator, header_line)
    _, header = next(rows)
    table = []
    for line, cells in rows:
        if len(cells) > len(header):
            raise InputError(
                f"{name}, line {line}: more cells than the header's {len(header)}. "
                f"Put quotes around a cell that contains {separator!r}."
            )
        if cells != header:
            cells += [""] * (len(header) - len(cells))
            table.append({key: cells[places[key]] if key in places else "" for key in columns})
    return table


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", folded(heading))


def _find_header(
    name: str, text: str, columns: Columns, optional: Collection[str]
) -> tuple[str, int, dict[str, int]]:
    """Return the separator, the number of lines above the header, and each column's place."""
    required = [key for key in columns if key not in optional]
    for number, line in enumerate(islice(io.StringIO(text, newline=""), _MOST_ROWS_ABOVE_HEADER)):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            headings = []
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                headings = [_plain(cell) for cell in cells]
            places = {}
            for key, aliases in columns.items():
                if found := [s for s in map(_plain, [key, *aliases]) if s in headings]:
                    places[key] = headings.index(found[0])
            if places and all(key in places for key in required):
                if twice := [key for key, at in places.items() if headings.count(headings[at]) > 1]:
                    raise InputError(f"{name} has two columns named {twice[0]!r}. Keep one.")
                return separator, number, places
    if not text.strip():
        raise InputError(f"{name} is empty.")
    wanted = " and ".join(map(repr, required))
    raise InputError(f"{name} has no header row that names the columns {wanted}.")


def _rows(name: str, text: str, separator: str, above: int) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is not empty, less its empty last cells, and the line where it starts."""
    lines = [*io.StringIO(text, newline=""), "\n"]
    reader, start = csv.reader(lines[above:], delimiter=separator, skipinitialspace=True), above
    try:
        for cells in reader:
            end = above + reader.line_num
            if end > start + 1:  # A stray quote would swallow the rows below it without a word.
                _require_closed_quotes(lines[start:end], separator)
            trimmed = [cell.strip() for cell in cells]
            while trimmed and not trimmed[-1]:
                trimmed.pop()
            if trimmed:
                yield start + 1, trimmed
            start = end
    except csv.Error:
        raise InputError(f"{name}, line {start + 1}: a quote is never closed.") from None


def _require_closed_quotes(lines: list[str], separator: str) -> None:
    """Raise `csv.Error` unless each quoted cell ends at its closing quote, bar spaces."""
    tight = (re.sub('" +', '"', line) for line in lines)
    list(csv.reader(tight, delimiter=separator, skipinitialspace=True, strict=True))

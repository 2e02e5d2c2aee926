"""The one reader of tables, as people and their spreadsheets save them."""

import csv
import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from desktop_cbir.base.text import checked_tag, folded, readable
from desktop_cbir.errors import InputError, explained
from desktop_cbir.export.cells import split, unguarded
from desktop_cbir.records import AnyPath, Box

_SEPARATORS = ",;\t|"
_MOST_ROWS_ABOVE_HEADER = 100
_LONGEST_CELL = 2**31 - 1
_EDGES = "left", "top", "right", "bottom"

# Each column's spellings, the best first. Tags are read from all the columns that are there.
_COLUMNS = {
    "path": (
        *("path", "file path", "source file", "file", "file name"),
        *("photo", "image", "picture", "name"),
    ),
    "tags": ("tags", "tag", "keywords", "keyword", "labels", "subject"),
    "split": ("split",),
    **{edge: (edge,) for edge in _EDGES},
}
# Beside a column of tags these mean something else: ExifTool's `Label` is a colour.
_ONLY_ALONE = "label", "category"
_EXIFTOOL = "SourceFile"


class TagRow(NamedTuple):
    """A photo as the table names it, its tags, and its cell in the column `split`, if any."""

    path: str
    tags: list[str]
    split: str


class BoxRow(NamedTuple):
    """A photo as the table names it, a kind of thing, and where the photo shows one."""

    path: str
    label: str
    box: Box


def read_tag_table(path: AnyPath) -> list[TagRow]:
    """Return the rows of a table of photos and their tags: an import, an export or a truth."""
    rows = []
    for cells in _read_table(path):
        name, words = unguarded(cells["path"][0]), [split(unguarded(c)) for c in cells["tags"]]
        try:
            tags = list(dict.fromkeys(checked_tag(tag) for some in words for tag in some))
        except InputError as error:
            raise InputError(f"In the row for {name}: {error}") from None
        if name or tags:
            rows.append(TagRow(name, tags, "".join(cells["split"][:1])))
    return rows


def read_box_table(path: AnyPath) -> list[BoxRow]:
    """Return the rows of a table of things and their places."""
    rows = []
    for cells in _read_table(path, _EDGES):
        name, edges = unguarded(cells["path"][0]), [cells[edge][0] for edge in _EDGES]
        try:
            rows.append(BoxRow(name, checked_tag(unguarded(cells["tags"][0])), _box(edges)))
        except InputError as error:
            raise InputError(f"In the row for {name}: {error}") from None
    return rows


def _box(edges: list[str]) -> Box:
    with suppress(ValueError):
        box = Box(*(float(edge.replace(",", ".")) for edge in edges))
        if 0 <= box.left < box.right <= 1 and 0 <= box.top < box.bottom <= 1:
            return box
    raise InputError(
        f"{' '.join(edges)!r} is no box. Its left, top, right and bottom are fractions from 0 to 1."
    )


def _read_table(path: AnyPath, more: Sequence[str] = ()) -> list[dict[str, list[str]]]:
    """Return a UTF-8 table's rows, each as the trimmed cells of every column in `_COLUMNS`.

    The header is the first row that names a path, tags and `more`. Empty rows are left out.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A table is named by its path, not by a {type(path).__name__}.")
    name = readable(os.fspath(path))
    try:
        with explained(f"read {name}"):
            text = Path(path).expanduser().read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as “CSV UTF-8”.") from None
    csv.field_size_limit(_LONGEST_CELL)
    separator, header_line, places = _find_header(name, text, more)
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
            row = {key: [cells[at] for at in places[key]] for key in places}
            if header[places["path"][0]] == _EXIFTOOL:  # It joins a list with a comma and a space.
                row["tags"] = [c if ";" in c else c.replace(", ", ";") for c in row["tags"]]
            table.append(row)
    return table


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", folded(heading))


def _find_header(
    name: str, text: str, more: Sequence[str]
) -> tuple[str, int, dict[str, list[int]]]:
    """Return the separator, the number of lines above the header, and each column's places."""
    for number, line in enumerate(islice(io.StringIO(text, newline=""), _MOST_ROWS_ABOVE_HEADER)):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            headings = []
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                headings = [_plain(cell) for cell in cells]
            found = {
                key: [spelling for spelling in map(_plain, spellings) if spelling in headings]
                for key, spellings in _COLUMNS.items()
                if key in more or key not in _EDGES
            }
            found["tags"] = found["tags"] or [each for each in _ONLY_ALONE if each in headings][:1]
            if all(found[key] for key in ("path", "tags", *more)):
                del found["path"][1:]
                if twice := [h for some in found.values() for h in some if headings.count(h) > 1]:
                    raise InputError(f"{name} has two columns named {twice[0]!r}. Keep one.")
                return separator, number, {k: [*map(headings.index, found[k])] for k in found}
    if not text.strip():
        raise InputError(f"{name} is empty.")
    wanted = ", ".join(map(repr, ["path", "label", *more])) if more else None
    raise InputError(
        f"{name} has no header row that names the columns "
        + (f"{wanted}." if wanted else "'path' and 'tags' (or 'labels').")
    )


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

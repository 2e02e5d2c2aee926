"""Photos and their tags as CSV or JSON text, and the way back from CSV."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.base.text import checked_tag, readable, tidy_tag
from desktop_cbir.catalogue.labels import TABLE
from desktop_cbir.errors import InputError
from desktop_cbir.export.tables import read_table
from desktop_cbir.records import Change, ImportReport, Photo, Suggestion
from desktop_cbir.workspace import AnyPath, Workspace

Suggestions = Mapping[int, list[Suggestion]]

_COLUMNS = {
    "path": ("file path", "source file", "file", "file name", "photo", "image", "picture", "name"),
    "tags": ("tag", "keywords", "keyword", "labels", "label", "subject"),
}
_PHOTOS_AT_ONCE = 2000
# Spreadsheets run a cell that starts with one of these signs, and some also start a cell after a
# semicolon, a tab or a line break. A leading space is guarded too, because reading trims it.
_SIGN = r"""['"]*[-=+@\uff0d\uff1d\uff0b\uff20]"""
_PLACES = (r"\A{}(?=" + _SIGN + r"|'*\s)", r"(?<=[;\t\r\n]){}(?=" + _SIGN + ")")
_NEEDS_GUARD = re.compile("|".join(place.format("") for place in _PLACES))
_GUARD = re.compile("|".join(place.format("'") for place in _PLACES))
_ONE_TAG = re.compile(r'\s*"((?:[^"]|"")*)"\s*(?:;|$)|([^;\r\n]+)')


def photo_fields(photo: Photo) -> dict[str, Any]:
    """Return a photo as JSON values, under the names of its fields."""
    return {
        "path": readable(photo.path),
        "width": photo.width,
        "height": photo.height,
        "taken": photo.taken and photo.taken.isoformat(),
        "tags": photo.tags,
        "problem": photo.problem,
    }


def listing_text(
    workspace: Workspace,
    format: str,
    ids: Sequence[int],
    suggestions: Suggestions | None = None,
    task: Task = UNWATCHED,
) -> Iterator[str]:
    """Yield the pieces of a CSV or JSON document with one entry for each photo."""

    def photos() -> Iterator[tuple[int, Photo]]:
        for start in range(0, len(ids), _PHOTOS_AT_ONCE):
            task.report("Exporting", start, len(ids))
            yield from workspace.photos(ids[start : start + _PHOTOS_AT_ONCE]).items()

    return (_csv if format == "csv" else _json)(photos(), suggestions)


def import_table(workspace: Workspace, path: AnyPath) -> tuple[ImportReport, Change]:
    """Add a table's tags to its photos, all or none. No tag is ever removed."""
    pairs: list[tuple[int, str]] = []
    unknown: dict[str, None] = {}
    for row in read_table(path, _COLUMNS):
        name, tags = _unguarded(row["path"]), _split(_unguarded(row["tags"]))
        if (photo := workspace.find(name) or workspace.find(name.replace("\\", "/"))) is None:
            unknown |= {name or "(a row without a path)": None} if name or tags else {}
            continue
        try:
            pairs += [(photo, checked_tag(tag)) for tag in tags]
        except InputError as error:
            raise InputError(f"In the row for {name}: {error}") from None
    change = workspace.catalogue.labels.add(pairs, TABLE)
    return ImportReport(len({photo for photo, _ in pairs}), list(unknown)), change


def _json(photos: Iterable[tuple[int, Photo]], suggestions: Suggestions | None) -> Iterator[str]:
    yield "["
    for number, (photo_id, photo) in enumerate(photos):
        fields = photo_fields(photo)
        if suggestions is not None:
            fields["suggestions"] = [asdict(each) for each in suggestions.get(photo_id, [])]
        yield (",\n" if number else "\n") + json.dumps(fields, ensure_ascii=False)
    yield "\n]\n"


def _csv(photos: Iterable[tuple[int, Photo]], suggestions: Suggestions | None) -> Iterator[str]:
    yield _row(["path", "tags", *([] if suggestions is None else ["suggestions", "confidences"])])
    for photo_id, photo in photos:
        cells = [readable(photo.path), _join(photo.tags)]
        if suggestions is not None:
            offered = suggestions.get(photo_id, [])
            cells.append(_join(each.tag for each in offered))
            cells.append(_join(f"{each.confidence:.3f}" for each in offered))
        yield _row(cells)


def _row(cells: list[str]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerow(_NEEDS_GUARD.sub("'", cell) for cell in cells)
    return buffer.getvalue()


def _unguarded(cell: str) -> str:
    return _GUARD.sub("", cell)


def _join(tags: Iterable[str]) -> str:
    def quoted(tag: str) -> str:
        return '"' + tag.replace('"', '""') + '"' if ";" in tag or tag.startswith('"') else tag

    return "; ".join(map(quoted, tags))


def _split(cell: str) -> list[str]:
    tags = (quoted.replace('""', '"') or plain for quoted, plain in _ONE_TAG.findall(cell))
    return [tag.strip() for tag in tags if tidy_tag(tag)]

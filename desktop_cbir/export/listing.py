"""Photos and their tags as records, and as CSV or JSON text."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.base.text import readable
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.photos import PhotoRow
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.export.cells import guarded, joined
from desktop_cbir.records import Photo, Suggestion

Suggestions = Mapping[int, list[Suggestion]]

_PHOTOS_AT_ONCE = 2000
_FACT_COLUMNS = (
    *("taken", "latitude", "longitude", "place", "camera", "lens", "rating", "title", "caption"),
    *("people", "duration"),
)


def photo_records(
    catalogue: Catalogue, scope: Scope, ids: Sequence[int] | Ints
) -> dict[int, Photo]:
    """Return the public records of photos, in the order given."""
    rows, tags = catalogue.photos.rows(ids), catalogue.labels.tags(ids)
    people = catalogue.people.names(ids)
    return {r.id: _record(r, scope, tags[r.id], people[r.id]) for r in map(rows.get, ids) if r}


def _record(row: PhotoRow, scope: Scope, tags: list[str], people: list[str]) -> Photo:
    facts = row.facts
    latitude, longitude = facts.position or (None, None)
    taken = facts.taken.start if facts.taken else None
    file = scope.relative(row.path), row.width, row.height, taken, tags, row.problem
    told = facts.place, facts.camera, facts.lens, facts.rating, facts.title, facts.caption
    return Photo(*file, latitude, longitude, *told, people, row.duration, row.offline)


def photo_fields(photo: Photo) -> dict[str, Any]:
    """Return a photo as JSON values, under the names of its fields."""
    values = {field.name: getattr(photo, field.name) for field in fields(Photo)}
    return values | {"path": readable(photo.path), "taken": photo.taken and photo.taken.isoformat()}


def listing_text(
    catalogue: Catalogue,
    scope: Scope,
    format: str,
    ids: Sequence[int],
    suggestions: Suggestions | None = None,
    task: Task = UNWATCHED,
) -> Iterator[str]:
    """Yield the pieces of a CSV or JSON document with one entry for each photo."""

    def photos() -> Iterator[tuple[int, Photo]]:
        for start in range(0, len(ids), _PHOTOS_AT_ONCE):
            task.report("Exporting", start, len(ids))
            yield from photo_records(catalogue, scope, ids[start : start + _PHOTOS_AT_ONCE]).items()

    return (_csv if format == "csv" else _json)(photos(), suggestions)


def _json(photos: Iterable[tuple[int, Photo]], suggestions: Suggestions | None) -> Iterator[str]:
    yield "["
    for number, (photo_id, photo) in enumerate(photos):
        values = photo_fields(photo)
        if suggestions is not None:
            values["suggestions"] = [asdict(each) for each in suggestions.get(photo_id, [])]
        yield (",\n" if number else "\n") + json.dumps(values, ensure_ascii=False)
    yield "\n]\n"


def _csv(photos: Iterable[tuple[int, Photo]], suggestions: Suggestions | None) -> Iterator[str]:
    first = ["path", "tags", *([] if suggestions is None else ["suggestions", "confidences"])]
    yield _row([*first, *_FACT_COLUMNS])
    for photo_id, photo in photos:
        cells = [readable(photo.path), joined(photo.tags)]
        if suggestions is not None:
            offered = suggestions.get(photo_id, [])
            cells.append(joined(each.tag for each in offered))
            cells.append(joined(f"{each.confidence:.3f}" for each in offered))
        facts = [getattr(photo, name) for name in _FACT_COLUMNS]
        yield _row([*cells, *(joined(f) if isinstance(f, list) else f for f in facts)])


def _row(cells: list[Any]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerow(guarded(cell) if isinstance(cell, str) else cell for cell in cells)
    return buffer.getvalue()

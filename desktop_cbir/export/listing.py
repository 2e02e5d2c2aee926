"""Photos and their tags as records, and as CSV or JSON text."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.base.text import readable
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.folders import Scope
from desktop_cbir.export.cells import guarded, joined
from desktop_cbir.records import Photo, Suggestion

Suggestions = Mapping[int, list[Suggestion]]

_PHOTOS_AT_ONCE = 2000


def photo_records(
    catalogue: Catalogue, scope: Scope, ids: Sequence[int] | Ints
) -> dict[int, Photo]:
    """Return the public records of photos, in the order given."""
    rows, tags = catalogue.photos.rows(ids), catalogue.labels.tags(ids)
    return {
        r.id: Photo(scope.relative(r.path), r.width, r.height, r.taken, tags[r.id], r.problem)
        for r in map(rows.get, ids)
        if r
    }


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
        fields = photo_fields(photo)
        if suggestions is not None:
            fields["suggestions"] = [asdict(each) for each in suggestions.get(photo_id, [])]
        yield (",\n" if number else "\n") + json.dumps(fields, ensure_ascii=False)
    yield "\n]\n"


def _csv(photos: Iterable[tuple[int, Photo]], suggestions: Suggestions | None) -> Iterator[str]:
    yield _row(["path", "tags", *([] if suggestions is None else ["suggestions", "confidences"])])
    for photo_id, photo in photos:
        cells = [readable(photo.path), joined(photo.tags)]
        if suggestions is not None:
            offered = suggestions.get(photo_id, [])
            cells.append(joined(each.tag for each in offered))
            cells.append(joined(f"{each.confidence:.3f}" for each in offered))
        yield _row(cells)


def _row(cells: list[str]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerow(map(guarded, cells))
    return buffer.getvalue()

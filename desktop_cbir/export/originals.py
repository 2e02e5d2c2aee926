"""Tags into the user's own files: the only code that ever changes a photo."""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from desktop_cbir.base.processes import Pool
from desktop_cbir.base.rewriting import rewrite
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.errors import InputError
from desktop_cbir.export.checking import Confirmed, confirm, require_outside_stores
from desktop_cbir.export.keywording import KeywordOptions, Wanted, embedded, wanted
from desktop_cbir.export.tally import Tally, succeeded
from desktop_cbir.media import formats
from desktop_cbir.media.fact_fields import FactFields
from desktop_cbir.media.keywords import Keywords
from desktop_cbir.records import ExportReport

_LINKED = "It has hard links, such as a backup's, which would change too. Use a sidecar, or copies."


class _Embedded(NamedTuple):
    """The file that was read, its new bytes, and the keywords that those hold."""

    source: Confirmed
    content: bytes
    keywords: Keywords | None


def embed_in_originals(
    catalogue: Catalogue, scope: Scope, ids: Sequence[int], how: KeywordOptions, task: Task
) -> ExportReport:
    """Rewrite each file whose new bytes are proven to differ in keywords alone."""
    tally = Tally(scope)
    with Pool() as pool:
        outcomes = pool.map(_embed, wanted(catalogue, ids, how.audience), task)
        for job, outcome in task.track("Embedding keywords", outcomes, len(ids)):
            with tally.skipping(path := job.file.path):
                if (result := succeeded(outcome)) is None:
                    tally.unchanged += 1
                    continue
                require_outside_stores(path)
                if os.stat(path).st_nlink > 1:
                    raise InputError(_LINKED)
                if not how.dry_run:
                    _write(catalogue, job, result)
                tally.written.append(scope.relative(path))
    return tally.report()


def _embed(job: Wanted) -> _Embedded | None:
    from desktop_cbir.media import metadata  # Only workers load exiv2.

    source = confirm(job.file)
    content = embedded(job, FactFields())
    source.check()
    if content is None:
        return None
    written = metadata.from_exiv2(metadata.open_exiv2(bytearray(content)))
    return _Embedded(source, content, written.keywords)


def _write(catalogue: Catalogue, job: Wanted, result: _Embedded) -> None:
    def is_old(file: Path) -> bool:
        return formats.hash_file(os.fspath(file)).digest == source.digest

    (source, content, keywords), photo = result, job.file.photo
    source.check()
    # The file's date is the only one that some photos have.
    is_undated = catalogue.photos.rows([photo])[photo].facts.taken is None
    modified = rewrite(source.path, content, is_old, keep_date=is_undated)
    hashes = formats.hash_content(io.BytesIO(content))
    with catalogue.database.transaction():
        catalogue.readings.record_embedded(photo, keywords, len(content), modified, hashes)
        catalogue.face_regions.record_written(photo, job.faces, is_beside=False)

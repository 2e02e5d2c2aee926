"""Tags into the user's own files: the only code that ever changes a photo."""

import os
from collections.abc import Sequence

from desktop_cbir.base.files import written_aside
from desktop_cbir.base.processes import Failure, Pool
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.errors import InputError
from desktop_cbir.export.keywording import Tally, Writing, embedded, file_stamp, wanted
from desktop_cbir.media import formats
from desktop_cbir.records import ExportReport

_LINKED = "It has hard links, which embedding would split from it. Use a sidecar, or copies."


def embed_in_originals(
    catalogue: Catalogue, scope: Scope, ids: Sequence[int], how: Writing, task: Task
) -> ExportReport:
    """Replace each file whose new bytes are proven to differ in keywords alone."""
    tally = Tally(scope)
    ids = tally.still_themselves(catalogue, ids, task)
    with Pool() as pool:
        outcomes = pool.map(embedded, wanted(catalogue, ids, how.audience), task)
        for job, outcome in task.track("Embedding keywords", outcomes, len(ids)):
            with tally.skipping(job.path):
                if isinstance(outcome, Failure):
                    raise InputError(outcome.reason)
                if outcome.content is None:
                    tally.unchanged += 1
                    continue
                if os.stat(job.path).st_nlink > 1:
                    raise InputError(_LINKED)
                if not how.dry_run:
                    # The file's date is the only one that some photos have.
                    undated = catalogue.photos.rows([job.photo])[job.photo].facts.taken is None
                    with written_aside(job.path, keep_date=undated) as file:
                        file.write(outcome.content)
                        if file_stamp(job.path) != outcome.stamp:
                            raise InputError("Another program changed it meanwhile.")
                    now = file_stamp(job.path), formats.fingerprint(job.path)
                    catalogue.readings.record_embedded(job.photo, outcome.keywords, *now)
                tally.written.append(scope.relative(job.path))
    return tally.report()

"""Tags into XMP sidecars, keeping all that other programs wrote there."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from desktop_cbir.base.files import written_aside
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.drops import SIDECAR
from desktop_cbir.catalogue.readings import LEFT_SIDECAR
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.errors import InputError
from desktop_cbir.export.keywording import Tally, Wanted, Writing, wanted
from desktop_cbir.media import sidecars
from desktop_cbir.media.keyword_fields import DIGIKAM, SEPARATORS
from desktop_cbir.media.keywords import Keywords
from desktop_cbir.media.sidecars import Neighbours
from desktop_cbir.media.xmp import Packet
from desktop_cbir.records import ExportReport


def write_sidecars(
    catalogue: Catalogue, scope: Scope, ids: Sequence[int], how: Writing, task: Task
) -> ExportReport:
    """Write the sidecars of the photos whose files do not say their tags already."""
    tally = Tally(scope)
    paths = catalogue.photos.paths(tally.still_themselves(catalogue, ids, task))
    neighbours = lru_cache(maxsize=1)(lambda folder: Neighbours(os.listdir(folder)))
    by_folder = sorted(paths, key=lambda photo: os.path.split(paths[photo]))
    for photo in task.track("Writing sidecars", by_folder, len(paths)):
        path = os.fsdecode(paths[photo])
        folder, name = os.path.split(path)
        with tally.skipping(path):
            os.stat(path)  # A photo that has gone gets no sidecar.
            sources = [f"{folder}/{each}" for each in neighbours(folder).to_read(name)]
            own, beside, problem = _catch_up(catalogue, photo, sources)
            [job] = wanted(catalogue, [photo], how.audience, SIDECAR)
            names = neighbours(folder).to_write(name, how.naming, how.audience)
            targets = [f"{folder}/{each}" for each in names]
            # A program that the user named may read none of the sidecars that are there.
            is_unread = how.audience.chosen and not set(targets) <= set(sources)
            views = [own | beside, own] if is_unread else [own | beside]
            is_said = all(view.tags(known=job.tags) == job.tags for view in views)
            if is_said and job.tags.isdisjoint(job.lacking) and not problem:
                tally.unchanged += 1
                continue
            waiting = job.tags & catalogue.drops.undecided(photo) if how.unasked else frozenset()
            job = replace(
                job,
                tags=job.tags - waiting,
                removed=job.removed | (job.lacking - job.tags),
                # Immich and digiKam prefer these fields, even if only the photo has one.
                fields=job.fields.union(DIGIKAM for f in own.lists if SEPARATORS.get(f) == "/"),
            )
            changed = _update(targets, job, how.dry_run)
            if not how.dry_run:  # An undo must know what the files say now.
                _catch_up(catalogue, photo, list(dict.fromkeys(sources + changed)), waiting)
            tally.written += map(scope.relative, changed)
            tally.unchanged += not changed
    return tally.report()


def _catch_up(
    catalogue: Catalogue, photo: int, sources: list[str], unwritten: frozenset[str] | None = None
) -> tuple[Keywords, Keywords, str | None]:
    """Take in what has changed since the last scan. Return what the file and its sidecars say.

    After this program's own writing, `unwritten` are the tags that it left out.
    """
    readings, ours = catalogue.readings, unwritten is not None
    own, known = readings.keywords(photo)
    beside, problem = sidecars.read_keywords(sources)
    if readings.is_left_sidecar(photo, beside):
        raise InputError(LEFT_SIDECAR)
    if sources and (ours or (beside, beside.lists) != (known, known.lists)):
        with catalogue.database.transaction():
            readings.record_sidecars(photo, beside, problem or beside.problem, ours)
            if unwritten is not None:
                catalogue.drops.written(photo, SIDECAR, unwritten)
            readings.import_keywords([photo])
    return own, beside, problem


def _update(targets: list[str], job: Wanted, dry_run: bool) -> list[str]:
    """Merge the tags into each sidecar, and return those that changed."""
    packets = {path: sidecars.load(path) for path in targets if os.path.lexists(path)}
    changed = []
    for path in targets:
        packet = packets.get(path) or Packet()
        if packet.merge(job.tags, job.removed, job.fields):
            if not dry_run:
                try:
                    with written_aside(path, replace=path in packets) as file:
                        file.write(bytes(packet))
                except PermissionError:
                    raise InputError("Its sidecar or its folder is read-only.") from None
            changed.append(path)
    return changed

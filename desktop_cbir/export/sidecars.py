"""Tags, stars and named faces into XMP sidecars, keeping all that other programs wrote there."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from desktop_cbir.base.files import written_aside
from desktop_cbir.base.processes import Pool
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.drops import SIDECAR
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.catalogue.sidecar_owners import FOREIGN_SIDECAR
from desktop_cbir.errors import InputError
from desktop_cbir.export.checking import (
    Confirmed,
    confirm,
    confirm_by_stamp,
    require_outside_stores,
)
from desktop_cbir.export.keywording import KeywordOptions, Wanted, stored_faces, wanted
from desktop_cbir.export.tally import Tally, succeeded
from desktop_cbir.media import sidecars
from desktop_cbir.media.facts import RATING, rating_in
from desktop_cbir.media.keyword_fields import DIGIKAM, SEPARATORS
from desktop_cbir.media.keywords import Keywords
from desktop_cbir.media.sidecars import Neighbours, SidecarFile
from desktop_cbir.media.xmp import Packet
from desktop_cbir.records import ExportReport


def write_sidecars(
    catalogue: Catalogue, scope: Scope, ids: Sequence[int], how: KeywordOptions, task: Task
) -> ExportReport:
    """Write the sidecars of the photos whose files do not say their tags already."""
    tally, paths = Tally(scope), catalogue.photos.paths(ids)
    neighbours = lru_cache(maxsize=1)(lambda folder: Neighbours(os.listdir(folder), folder))
    by_folder = sorted(paths, key=lambda photo: os.path.split(paths[photo]))
    with Pool(1) as pool:
        in_worker = partial(_in_worker, pool, task)
        for file in task.track(
            "Writing sidecars", catalogue.files.known_files(by_folder), len(paths)
        ):
            with tally.skipping(file.path):
                require_outside_stores(file.path)
                confirmed = confirm_by_stamp(file, catalogue.files) or in_worker(confirm, file)
                beside = neighbours(os.path.dirname(file.path))
                changed, refusal = _write(catalogue, file.photo, confirmed, beside, how, in_worker)
                tally.written += map(scope.relative, changed)
                if refusal:
                    raise InputError(refusal)
                tally.unchanged += not changed
    return tally.report()


def _in_worker(pool: Pool, task: Task, work: Callable[[Any], Any], job: object) -> Any:
    [(_, outcome)] = pool.map(work, [job], task)
    return succeeded(outcome)


def _write(
    catalogue: Catalogue,
    photo: int,
    file: Confirmed,
    neighbours: Neighbours,
    how: KeywordOptions,
    in_worker: Callable[..., Any],
) -> tuple[list[str], str]:
    """Bring one photo's sidecars up to date. Return those that changed, and why stars did not."""
    folder, name = os.path.split(file.path)
    sources = [f"{folder}/{each}" for each in neighbours.to_read(name)]
    if catalogue.sidecar_owners.own(photo, sources) != sources:
        raise InputError(FOREIGN_SIDECAR)
    own, beside, problem = _catch_up(catalogue, photo, sources, file)
    [job] = wanted(catalogue, [photo], how.audience, SIDECAR)
    targets = [f"{folder}/{each}" for each in neighbours.to_write(name, how.naming, how.audience)]
    # A program that the user named may read none of the sidecars that are there.
    is_unread = how.audience.chosen and not set(targets) <= set(sources)
    views = [own | beside, own] if is_unread else [own | beside]
    is_said = all(view.tags(known=job.tags) == job.tags for view in views)
    is_said &= not (job.faces and catalogue.people.unwritten([photo]))
    read = sidecars.identify(targets)
    stars, refusal = _unwritten_stars(catalogue, photo, sources)
    is_said &= job.tags.isdisjoint(job.lacking) and not problem
    if is_said and stars is None:
        return [], refusal
    waiting = job.tags & catalogue.drops.undecided(photo) if how.unasked else frozenset()
    job = replace(
        job,
        tags=job.tags - waiting,
        removed=job.removed | (job.lacking - job.tags),
        # Immich and digiKam prefer these fields, even if only the photo has one.
        fields=job.fields.union(DIGIKAM for f in own.lists if SEPARATORS.get(f) == "/"),
    )
    stored = replace(job, faces=in_worker(stored_faces, job)) if job.faces else job
    changed = _update(targets, read, stored, is_said, stars, file, how.dry_run)
    if not how.dry_run:  # An undo must know what the files say now.
        with catalogue.database.transaction():
            catalogue.sidecar_owners.forget(each for each in read if each.path in changed)
            _catch_up(catalogue, photo, list(dict.fromkeys(sources + changed)), file, waiting)
            catalogue.face_regions.record_written(photo, job.faces, is_beside=True)
            if stars is not None:
                catalogue.ratings.record_written(photo, stars)
    return changed, refusal


def _unwritten_stars(
    catalogue: Catalogue, photo: int, sources: list[str]
) -> tuple[int | None, str]:
    """Return the stars that a photo's sidecars are to get, if any, or else why they get none."""
    ratings = catalogue.ratings
    known, own = ratings.in_files(photo)[0], ratings.own([photo])
    if photo not in own or (stars := own[photo] or 0) == (known or 0):
        return None, ""
    now = rating_in(sidecars.read_fields(sources))
    if now not in (None, known, stars) or (ratings.is_contested(photo) and now != stars):
        theirs = known if now is None else now
        return None, (
            f"Another program has changed its rating to {theirs}, so your {stars} was not written. "
            "After the next scan, rate it again to settle that."
        )
    return stars, ""


def _catch_up(
    catalogue: Catalogue,
    photo: int,
    sources: list[str],
    file: Confirmed,
    unwritten: frozenset[str] | None = None,
) -> tuple[Keywords, Keywords, str | None]:
    """Take in what has changed since the last scan. Return what the file and its sidecars say.

    After this program's own writing, `unwritten` are the tags that it left out.
    """
    readings, ours = catalogue.readings, unwritten is not None
    own, known = readings.keywords(photo)
    beside, problem = sidecars.read_keywords(sources)
    if not ours:
        file.check()
    if sources and (ours or (beside, beside.lists) != (known, known.lists)):
        with catalogue.database.transaction():
            readings.record_sidecars(photo, beside, problem or beside.problem, ours)
            catalogue.sidecar_owners.record(photo, sidecars.identify(sources), beside)
            if unwritten is not None:
                catalogue.drops.written(photo, SIDECAR, unwritten)
            readings.import_keywords([photo])
    return own, beside, problem


def _update(
    targets: list[str],
    read: list[SidecarFile],
    job: Wanted,
    is_said: bool,
    stars: int | None,
    photo: Confirmed,
    dry_run: bool,
) -> list[str]:
    """Merge tags and stars into each sidecar, if it is as it was `read`. Return those changed.

    If the files say the tags already, a sidecar that is there gets only the stars.
    """

    def check() -> None:
        photo.check()
        if sidecars.identify([path]) != [each for each in read if each.path == path]:
            raise InputError("Another program changed its sidecar meanwhile.")

    packets = {path: sidecars.load(path) for path in targets if os.path.lexists(path)}
    changed = []
    for path in targets:
        packet = packets.get(path) or Packet()
        if is_changed := stars is not None and packet.values(RATING) != [str(stars)]:
            packet.replace(RATING, [str(stars)])
        if not (is_said and path in packets):
            is_changed |= packet.merge(job.tags, job.removed, job.fields)
            is_changed |= packet.merge_faces(job.faces)
        if is_changed:
            if not dry_run:
                try:
                    with written_aside(path, path in packets, check) as file:
                        file.write(bytes(packet))
                except PermissionError:
                    raise InputError("Its sidecar or its folder is read-only.") from None
            changed.append(path)
    return changed

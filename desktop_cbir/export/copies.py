"""Copies of photos, with their keywords and facts inside or beside them. None is overwritten."""

import filecmp
import io
import os
import shutil
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from desktop_cbir.base.files import numbered_names, require_writable_folder, written_aside
from desktop_cbir.base.processes import Pool
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import readable
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.folders import folder_of
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.errors import InputError, explained
from desktop_cbir.export.checking import Confirmed, confirm
from desktop_cbir.export.keywording import KeywordOptions, Wanted, embedded, stored_faces, wanted
from desktop_cbir.export.tally import Tally, succeeded
from desktop_cbir.media import formats, sidecars
from desktop_cbir.media.fact_fields import FactFields, missing_facts
from desktop_cbir.media.facts import Facts
from desktop_cbir.media.keyword_fields import Audience
from desktop_cbir.media.sidecars import Neighbours
from desktop_cbir.media.xmp import Packet
from desktop_cbir.records import ExportReport

# A file's new bytes, or else the original, which may be too large to hold.
Content = bytes | Path


class _Job(NamedTuple):
    wanted: Wanted
    shown: Facts
    sidecars: list[str]


class _Copy(NamedTuple):
    source: Confirmed
    content: Content
    sidecar: bytes | None


def write_copies(
    catalogue: Catalogue,
    scope: Scope,
    destination: Path,
    ids: Sequence[int],
    how: KeywordOptions,
    task: Task,
) -> ExportReport:
    """Copy photos into the same subfolders under `destination`.

    From the whole library, each added folder becomes a subfolder there.
    """
    extent = catalogue.scopes.extent(scope)
    if not how.audience.chosen:  # The sidecars here say nothing of where the copies will go.
        how = replace(how, audience=Audience())

    def base_of(path: bytes) -> Path:
        root = Path(os.fsdecode(extent.root_of(path) or folder_of(path)))
        return root if not scope.is_whole and path.startswith(scope.root) else root.parent

    def target_of(path: str | bytes) -> Path:
        return destination / os.path.relpath(os.fsdecode(path), base_of(os.fsencode(path)))

    action = f"write to {readable(str(destination))}"
    with explained(action):
        if destination.resolve() in map(base_of, extent.roots):
            raise InputError("The copies need a folder other than that of the originals.")
        require_writable_folder(destination)
    arriving = defaultdict(list)
    for target in map(target_of, catalogue.photos.paths(ids).values()):
        arriving[target.parent].append(target.name)

    @cache
    def neighbours(folder: Path) -> Neighbours:
        return Neighbours({*arriving[folder], *(os.listdir(folder) if folder.is_dir() else [])})

    tally = Tally(scope)
    jobs = (_job(catalogue, each) for each in wanted(catalogue, ids, how.audience))
    with Pool() as pool:
        for job, outcome in task.track("Copying", pool.map(_prepare, jobs, task), len(ids)):
            with tally.skipping(original := job.wanted.file.path):
                source, content, sidecar = succeeded(outcome)
                target = target_of(original)
                new = _place(target, content, sidecar, neighbours(target.parent), how)
                if not how.dry_run:
                    _write_all(new, source, action)
                tally.written += map(str, new)
                tally.unchanged += not new
    return tally.report()


def _job(catalogue: Catalogue, wishes: Wanted) -> _Job:
    photo, path, stamp, *_ = wishes.file
    own = catalogue.sidecar_owners.own(photo, stamp.sidecar_paths(path))
    return _Job(wishes, catalogue.photos.rows([photo])[photo].facts, own)


def _prepare(job: _Job) -> _Copy:
    """Put a photo's keywords, and what its sidecars say of it, into its copy or else beside it."""
    from desktop_cbir.media.metadata import read_metadata  # Only workers load exiv2.

    wishes, path = job.wanted, job.wanted.file.path
    source, facts = confirm(wishes.file), FactFields()
    if job.sidecars or job.shown.rating is not None:
        fields = sidecars.read_fields(p for p in job.sidecars if formats.suffix(p) == ".xmp")
        facts = missing_facts(job.shown, read_metadata(path).sources, fields)
    try:
        copy = _Copy(source, embedded(wishes, facts) or Path(path), None)
    except InputError:
        packet = Packet()
        for name, values in facts.xmp.items():
            packet.replace(name, values)
        has_keywords = packet.merge(wishes.tags, (), wishes.fields)
        has_keywords |= packet.merge_faces(stored_faces(wishes))
        copy = _Copy(source, Path(path), bytes(packet) if has_keywords or facts else None)
    source.check()
    return copy


def _place(
    target: Path,
    content: Content,
    sidecar: bytes | None,
    neighbours: Neighbours,
    how: KeywordOptions,
) -> dict[Path, Content]:
    """Return the files to create, under the first name at which nothing different stands."""

    def files(path: Path) -> dict[Path, Content]:
        if sidecar is None:
            return {path: content}
        # A numbered name may be given to a second RAW file too, so it never takes `photo.xmp`.
        naming = how.naming if path == target else "long"
        names = neighbours.to_write(path.name, naming, how.audience)
        return {path: content, **{path.with_name(name): sidecar for name in names}}

    def fits(path: Path, wished: Content) -> bool:
        if not os.path.lexists(path):
            return True
        if isinstance(wished, Path):
            return filecmp.cmp(path, wished, shallow=False)
        return path.is_file() and path.stat().st_size == len(wished) and path.read_bytes() == wished

    def is_clear(path: Path) -> bool:
        """A new copy must not come to lie beside a sidecar that was left there."""
        return path.exists() or {*neighbours.to_read(path.name)} <= {
            each.name for each in files(path)
        }

    names = filter(is_clear, chain([target], numbered_names(target)))
    chosen = next(f for f in map(files, names) if all(fits(*each) for each in f.items()))
    return {path: wished for path, wished in chosen.items() if not path.exists()}


def _write_all(files: dict[Path, Content], source: Confirmed, action: str) -> None:
    """Write a copy and its sidecars, which come last: none is left without its photo."""
    for path, content in files.items():
        is_read_now = isinstance(content, Path)
        reader = content.open("rb") if isinstance(content, Path) else io.BytesIO(content)
        with reader, explained(action):
            path.parent.mkdir(parents=True, exist_ok=True)
            with written_aside(path, False, source.check if is_read_now else lambda: None) as file:
                shutil.copyfileobj(reader, file)
        with suppress(OSError):  # The file's date is the only one that some photos have.
            os.utime(path, ns=(source.stamp.modified,) * 2)

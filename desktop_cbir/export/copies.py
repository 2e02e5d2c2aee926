"""Copies of photos, with their keywords inside or beside them. Nothing is ever overwritten."""

import filecmp
import io
import os
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

from desktop_cbir.base.files import require_writable_folder, written_aside
from desktop_cbir.base.processes import Failure, Pool
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import readable
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.folders import folder_of
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.errors import InputError, explained
from desktop_cbir.export.keywording import Tally, Wanted, Writing, embedded, wanted
from desktop_cbir.media.keyword_fields import Audience
from desktop_cbir.media.sidecars import Neighbours
from desktop_cbir.media.xmp import Packet
from desktop_cbir.records import ExportReport

# A file's new bytes, or else the original, which may be too large to hold.
Content = bytes | Path


def write_copies(
    catalogue: Catalogue,
    scope: Scope,
    destination: Path,
    ids: Sequence[int],
    how: Writing,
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
    ids = tally.still_themselves(catalogue, ids, task)
    with Pool() as pool:
        outcomes = pool.map(embedded, wanted(catalogue, ids, how.audience), task)
        for job, outcome in task.track("Copying", outcomes, len(ids)):
            with tally.skipping(job.path):
                open(job.path, "rb").close()  # A photo that is out of reach costs only itself.
                content = (not isinstance(outcome, Failure) and outcome.content) or Path(job.path)
                sidecar = _sidecar(job) if isinstance(outcome, Failure) else None
                target = target_of(job.path)
                with explained(action):
                    new = _place(target, content, sidecar, neighbours(target.parent), how)
                    for path in () if how.dry_run else new:
                        _write(path, new[path], job.path)
                tally.written += map(str, new)
                tally.unchanged += not new
    return tally.report()


def _sidecar(job: Wanted) -> bytes | None:
    packet = Packet()
    return bytes(packet) if packet.merge(job.tags, (), job.fields) else None


def _names(target: Path) -> Iterator[Path]:
    yield target
    yield from (target.with_stem(f"{target.stem} ({number})") for number in count(2))


def _place(
    target: Path, content: Content, sidecar: bytes | None, neighbours: Neighbours, how: Writing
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

    chosen = next(f for f in map(files, _names(target)) if all(fits(*each) for each in f.items()))
    return {path: wished for path, wished in chosen.items() if not path.exists()}


def _write(path: Path, content: Content, original: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    source = content.open("rb") if isinstance(content, Path) else io.BytesIO(content)
    with source, written_aside(path, replace=False) as file:
        shutil.copyfileobj(source, file)
    with suppress(OSError):  # The file's date is the only one that some photos have.
        status = os.stat(original)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

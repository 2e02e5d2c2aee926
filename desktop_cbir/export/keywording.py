"""What the exports that write keywords into files have in common."""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from desktop_cbir.base.processes import Pool
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import readable
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.drops import FILE
from desktop_cbir.catalogue.files import Stamp, stamp_of
from desktop_cbir.catalogue.labels import TAKEN_OFF, is_tag
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.errors import FolderError, InputError, reason
from desktop_cbir.media import formats
from desktop_cbir.media.keyword_fields import Audience
from desktop_cbir.media.keywords import Keywords
from desktop_cbir.records import ExportReport

_PHOTOS_AT_ONCE = 500
_CHANGED = "Its picture has changed since the last scan. Index the folder, then export again."
_NO_WRITE_CAN_WORK = (errno.ENOSPC, errno.EROFS, errno.EDQUOT)


@dataclass(frozen=True)
class Writing:
    """How keywords are written. One that is `unasked` puts back no tag that is in conflict."""

    audience: Audience
    naming: str = "auto"
    dry_run: bool = False
    unasked: bool = False


@dataclass(frozen=True)
class Wanted:
    """The keywords that one photo's files should hold, and those that they should not.

    `fields` are those to write besides the usual. `lacking` are what another program took out.
    """

    photo: int
    path: str
    tags: frozenset[str]
    removed: frozenset[str]
    fields: frozenset[str]
    lacking: frozenset[str]


def wanted(
    catalogue: Catalogue, ids: Sequence[int], audience: Audience, source: str = FILE
) -> Iterator[Wanted]:
    """Yield the user's present wishes for each photo."""
    for start in range(0, len(ids), _PHOTOS_AT_ONCE):
        some = ids[start : start + _PHOTOS_AT_ONCE]
        paths = catalogue.photos.paths(some)
        states = catalogue.labels.states(some)
        for photo in filter(paths.__contains__, some):
            tags = frozenset(tag for tag, state in states[photo].items() if is_tag(state))
            removed = frozenset(tag for tag, state in states[photo].items() if state in TAKEN_OFF)
            lacking = frozenset(catalogue.drops.lacking(photo, source))
            yield Wanted(photo, os.fsdecode(paths[photo]), tags, removed, audience.fields, lacking)


@dataclass(frozen=True)
class Embedded:
    """A file's new bytes, or None if it says the right thing already, and its state when read."""

    content: bytes | None
    stamp: Stamp
    keywords: Keywords | None = None


def file_stamp(path: str | bytes) -> Stamp:
    """Return what the system says of a file."""
    return stamp_of(os.stat(path))


def embedded(job: Wanted) -> Embedded:
    """Return a photo with its keywords inside. For workers only; nothing is written."""
    from desktop_cbir.media import embed, metadata

    stamp = file_stamp(job.path)
    if formats.is_video(job.path):
        raise InputError("A video's keywords can go only into a sidecar.")
    inside = metadata.read_metadata(job.path).keywords or Keywords()
    if inside.tags(known=job.tags) == job.tags and job.tags.isdisjoint(job.lacking):
        return Embedded(None, stamp)
    removed = job.removed | (job.lacking - job.tags)
    # New XMP would hide any IPTC keyword that arrived after the last scan.
    tags = job.tags | (inside | Keywords.of(paths=job.tags)).tags(removed, job.tags)
    if (content := embed.with_keywords(job.path, tags, removed, job.fields)) is None:
        return Embedded(None, stamp)
    written = metadata.from_exiv2(metadata.open_exiv2(bytearray(content)))
    return Embedded(content, stamp, written.keywords)


def _picture_key(file: formats.Original) -> int:
    from desktop_cbir.media import decode  # Only workers load the decoders.

    return decode.decode(file, throughout=True).key


@dataclass
class Tally:
    """An `ExportReport` in the making."""

    scope: Scope
    written: list[str] = field(default_factory=list)
    unchanged: int = 0
    skipped: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def skipping(self, photo: str) -> Iterator[None]:
        """Let trouble with one photo cost only that photo. A full or read-only disk ends all."""
        name = self.scope.relative(photo)
        try:
            yield
        except InputError as error:
            self.skipped[name] = str(error)
        except FolderError:
            raise
        except OSError as error:
            if error.errno in _NO_WRITE_CAN_WORK:
                message = f"Cannot write the keywords of {readable(name)}: {reason(error)}."
                raise FolderError(message) from error
            self.skipped[name] = f"{reason(error).rstrip('.')}."

    def still_themselves(self, catalogue: Catalogue, ids: Sequence[int], task: Task) -> list[int]:
        """Skip each photo at whose path another picture lies by now. Return the others."""
        suspects = {}
        for start in range(0, len(ids), _PHOTOS_AT_ONCE):
            task.check()
            for known in catalogue.files.traces(ids[start : start + _PHOTOS_AT_ONCE]):
                path = os.fsdecode(known.path)
                with suppress(OSError):  # Writing will name the cause.
                    if file_stamp(path)[:3] != known.stamp[:3] and (
                        formats.fingerprint(path) != known.fingerprint
                    ):
                        suspects[path] = known.id
        rows, replaced = catalogue.photos.rows(suspects.values()), set()
        with Pool() as pool:
            files = (rows[photo].original() for photo in suspects.values())
            for (path, *_), picture in pool.map(_picture_key, files, task):
                if picture != rows[suspects[path]].picture:
                    replaced.add(suspects[path])
                    self.skipped[self.scope.relative(path)] = _CHANGED
        return [photo for photo in ids if photo not in replaced]

    def report(self) -> ExportReport:
        """Return the outcome, in order of name."""
        return ExportReport(
            sorted(self.written), self.unchanged, dict(sorted(self.skipped.items()))
        )

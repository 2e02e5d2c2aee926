"""What the commands share: an indexed folder, progress, and the two kinds of output."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import counted, readable
from desktop_cbir.errors import FolderError
from desktop_cbir.records import AnyPath, IndexReport, Progress

if TYPE_CHECKING:
    from desktop_cbir import Library

_SECONDS_BETWEEN_LOG_LINES = 10
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class Source(NamedTuple):
    """What a command works on: a folder or, with None, all that were added."""

    folder: str | None
    videos: bool = False

    def open(self) -> "Library":
        """Return it as a library."""
        from desktop_cbir import Library

        if self.folder is None:
            return Library.open_all()
        return Library.open(self.folder, videos=self.videos)


def one_line(text: str) -> str:
    """Return text that a terminal shows as it is, whatever a file's name holds."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], readable(text))


def print_row(*cells: str) -> None:
    """Print one result, with tabs between its cells."""
    sys.stdout.write("\t".join(map(one_line, cells)) + "\n")


def print_json(fields: Mapping[str, Any]) -> None:
    """Print one object on one line."""
    spelled = {key: readable(v) if isinstance(v, str) else v for key, v in fields.items()}
    sys.stdout.write(json.dumps(spelled) + "\n")


def note(message: str) -> None:
    """Tell the user something that is not a result."""
    click.echo(one_line(message), err=True)


class _Meter:
    """A bar on a terminal. In a log, a plain line now and then."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._stage = ""
        self._logged = time.monotonic()

    def show(self, progress: Progress) -> None:
        if sys.stderr.isatty():
            self._draw(progress)
        elif time.monotonic() - self._logged > _SECONDS_BETWEEN_LOG_LINES:
            self._logged = time.monotonic()
            total = f" of {progress.total:,}" if progress.total else ""
            left = f", {progress.seconds_left:.0f} s left" if progress.seconds_left else ""
            note(f"{progress.stage}: {progress.done:,}{total}{left}")

    def _draw(self, progress: Progress) -> None:
        from tqdm import tqdm

        if self._bar is None or progress.stage != self._stage or progress.done < self._bar.n:
            self.close()
            self._stage = progress.stage
            self._bar = tqdm(desc=progress.stage, leave=False, delay=0.3, unit="", miniters=0)
        self._bar.total = progress.total or None
        self._bar.update(progress.done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


@contextmanager
def terminal_task() -> Iterator[Task]:
    """Yield a task that shows its progress on standard error."""
    with closing(_Meter()) as meter:
        yield Task(meter.show)


@contextmanager
def indexed(
    folder: Source,
    descriptor: str | None = None,
    model_from: AnyPath | None = None,
    writing: bool = False,
) -> Iterator[tuple["Library", IndexReport]]:
    """Yield a folder that is up to date, and what indexing found."""
    with folder.open() as library:
        with terminal_task() as task:
            if descriptor is not None:
                library.use_descriptor(descriptor, model_from=model_from, progress=task.progress)
            report = library.index(task.progress, writing=writing)
        yield library, report


def note_conflicts(library: "Library") -> None:
    """Say so if tags wait for a decision."""
    if count := len(library.editor.conflicts()):
        note(f"Another program dropped {counted(count, 'tag')}. See the command “conflicts”.")


def require_photos(library: "Library", report: IndexReport) -> None:
    """Refuse a folder that holds none."""
    if not report.photos and library.names.is_whole:
        raise FolderError("The library has no photos. Add a folder with “folders --add FOLDER”.")
    if not report.photos:
        raise FolderError(f"There are no photos in {library.names.folder} or its subfolders.")


def offline_message(library: "Library") -> str:
    """Say what it means that a known folder is empty."""
    if library.names.is_whole:
        return "Every folder of the library is offline. Their tags are safe."
    return f"{library.names.folder} is offline: it shows none of its photos. Their tags are safe."


def note_left_out(unknown: Sized) -> None:
    """Say how many paths of a table of answers are not in the folder, if any."""
    if unknown:
        note(f"Left out {counted(len(unknown), 'path')} that the folder lacks.")


def note_unclear(report: IndexReport) -> None:
    """Say so if tags wait for the user."""
    if report.unclear:
        photos = counted(report.unclear, "missing photo")
        note(f"The tags of {photos} are kept aside. The attach command lists them.")


@contextmanager
def opened(folder: Source, descriptor: str | None = None) -> Iterator["Library"]:
    """Yield a folder that is up to date and has photos, after a word on any new trouble in it."""
    with indexed(folder, descriptor) as (library, report):
        _check(library, report)
        yield library


@contextmanager
def opened_to_tag(
    folder: Source, named: Callable[["Library"], Iterable[int]], all_keywords: bool
) -> Iterator["Library"]:
    """Yield the same, but read only the `named` photos and, if asked, the keywords of all."""
    with folder.open() as library:
        with terminal_task() as task:
            report = library.indexing.identify(lambda: named(library), task, all_keywords)
        _check(library, report)
        yield library


def _check(library: "Library", report: IndexReport) -> None:
    require_photos(library, report)
    if report.offline:
        note(offline_message(library))
    elif report.read:
        note_unclear(report)
        if report.problems:
            files = counted(len(report.problems), "file")
            note(f"{files} could not be fully read. The index command lists why.")

"""When to scan a folder again."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.indexing.walk import folder_date

_MOST_WATCHED_FOLDERS = 200
_LEAST_SECONDS, _MOST_SECONDS = 10, 3600
# Scans that find nothing take at most one part in this many of the time.
_IDLE_SHARE = 50


class Watcher:
    """A folder's date shows files that come and go. Edits in place need a scan now and then."""

    def __init__(self, catalogue: Catalogue, scope: Scope) -> None:
        self._catalogue, self._scope = catalogue, scope
        self._dates: dict[bytes, int] = {}
        self._next_scan = 0.0

    def is_due(self) -> bool:
        """Return whether a scan might find something. It is cheap enough to ask each second."""
        changed = any(folder_date(folder) != date for folder, date in self._dates.items())
        return changed or time.monotonic() >= self._next_scan

    @contextmanager
    def scanning(self) -> Iterator[None]:
        """Wrap a run of indexing. What changes during it makes the next one due."""
        folders, started = self._catalogue.folders, time.monotonic()
        parts = self._catalogue.scopes.parts(self._scope)
        before = {path: folder_date(path) for path in [*self._dates, *(p.root for p in parts)]}
        revisions = folders.revisions(self._scope)
        yield
        idle = folders.revisions(self._scope).photos == revisions.photos
        wait = _IDLE_SHARE * (time.monotonic() - started) * idle
        self._next_scan = time.monotonic() + min(max(wait, _LEAST_SECONDS), _MOST_SECONDS)
        most = _MOST_WATCHED_FOLDERS // max(len(parts), 1) + 1
        watched = [path for part in parts for path in folders.within(part, most)]
        self._dates = {
            path: before[path] if path in before else folder_date(path) for path in watched
        }

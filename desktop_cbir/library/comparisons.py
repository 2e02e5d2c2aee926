"""Comparing two photos' files in a worker. What is found is cached by the files' digests."""

import json
from collections.abc import Callable, Sequence
from typing import Self, TypeVar

from desktop_cbir.base.processes import Failure, Pool
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.files import KnownFile, is_as_scanned
from desktop_cbir.media import formats
from desktop_cbir.media.formats import Match
from desktop_cbir.media.holdings import read_holdings

Job = TypeVar("Job")
Result = TypeVar("Result")


class Comparisons:
    """With `afresh`, nothing is taken from the cache. Use it from one thread at a time."""

    def __init__(self, catalogue: Catalogue, task: Task, afresh: bool = False) -> None:
        self._cache, self._task, self._afresh = catalogue.cache, task, afresh
        self._pool = Pool(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    def match(self, copy: KnownFile, original: KnownFile) -> Match | None:
        """Return how one picture relates to another, or None if their pixels cannot be compared."""
        if copy.digest is not None and copy.digest == original.digest:
            return Match.EXACT
        found = self._cached("match-1", _compare, (copy.path, original.path), [copy, original])
        return None if found is None else Match(found)

    def holdings(self, file: KnownFile) -> dict[str, int] | None:
        """Return a hash of each field inside a still, or None if it cannot be read."""
        return self._cached("holdings-1", read_holdings, file.path, [file])

    def _cached(
        self, kind: str, function: Callable[[Job], Result], job: Job, files: Sequence[KnownFile]
    ) -> Result | None:
        digests = [file.digest for file in files]
        key = formats.content_key(repr(digests).encode())
        if not self._afresh and (stored := self._cache.items(kind, [key])):
            result: Result = json.loads(stored[key])
            return result
        if not all(map(is_as_scanned, files)):
            return None
        [(_, outcome)] = self._pool.map(function, [job], self._task)
        if isinstance(outcome, Failure) or not all(map(is_as_scanned, files)):
            return None
        if all(digests):
            self._cache.add_items(kind, {key: json.dumps(outcome).encode()})
        return outcome


def _compare(paths: tuple[str, str]) -> Match | None:
    from desktop_cbir.media.comparison import compare  # Only workers load the decoders.

    return compare(*paths)

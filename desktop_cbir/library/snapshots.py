"""A library's vectors in memory. They are loaded again only after the library has changed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from typing import ParamSpec, TypeVar

from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.catalogue.snapshots import Snapshot, take_snapshot
from desktop_cbir.catalogue.vectors import DamagedVectorsError
from desktop_cbir.descriptors.descriptor import Descriptor
from desktop_cbir.errors import Cancelled, DamageError
from desktop_cbir.indexing import Indexer
from desktop_cbir.library.descriptors import Descriptors
from desktop_cbir.records import MODELS
from desktop_cbir.vectors.index import is_large

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Damage to the vectors of up to this many photos is mended while the caller waits.
_MOST_MENDED_AT_ONCE = 1000


def mending(work: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Start some work again if it meets damaged vectors. Its next snapshot has them mended."""

    @wraps(work)
    def call(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        for _ in MODELS:  # Each try may meet the damage of another file.
            with suppress(DamagedVectorsError):
                return work(*arguments, **named)
        return work(*arguments, **named)

    return call


class Snapshots:
    """Hands out snapshots of one library, and keeps the last."""

    def __init__(self, catalogue: Catalogue, scope: Scope, descriptors: Descriptors) -> None:
        self._catalogue, self._scope, self.descriptors = catalogue, scope, descriptors
        self._snapshot: tuple[object, Snapshot] | None = None

    def serving(self, needs_text: bool = False, task: Task = UNWATCHED) -> Snapshot:
        """Return the vectors of the models that can answer a search now."""
        return self.current(self.descriptors.ready(needs_text), task)

    def current(self, descriptors: Sequence[Descriptor] = (), task: Task = UNWATCHED) -> Snapshot:
        """Return the vectors of some models, by default all that the library uses."""
        models = list(descriptors) or self.descriptors.in_use()
        snapshot = self._load(models)
        if snapshot.undescribed and (damage := self.descriptors.damage):
            self._snapshot = None
            if snapshot.undescribed > _MOST_MENDED_AT_ONCE:
                raise DamageError(f"{damage} Indexing the folder rebuilds it; no tag is lost.")
            Indexer(self._catalogue, self._scope, task).describe(models)
            self.mended()
            snapshot = self._load(models)
        return snapshot

    def prepare(self, task: Task) -> None:
        """Store a large library's statistics and indexes, so that no search waits for them."""
        if is_large(len(self.descriptors.pictures()[0])):
            with suppress(Cancelled, DamagedVectorsError):  # The next search does the rest.
                channels = self._load(self.descriptors.ready()).channels
                for channel in task.track("Building the search index", channels, len(channels)):
                    channel.index.prepare()

    def mended(self) -> None:
        """Note that indexing, or clearing the cache, has dealt with any damage."""
        if self.descriptors.damage:
            for part in self._catalogue.scopes.parts(self._scope):
                self._catalogue.folders.note_mended(part)
            self._snapshot = None

    def forget(self) -> None:
        """Let go of the vectors' files."""
        self._snapshot = None

    def _load(self, models: Sequence[Descriptor]) -> Snapshot:
        state = [*map(self.descriptors.state, models), self.descriptors.damage]
        if (kept := self._snapshot) is None or kept[0] != state:
            ids, pictures = self.descriptors.pictures()
            snapshot = take_snapshot(self._catalogue.cache, models, ids, pictures, self._scope.id)
            kept = self._snapshot = state, snapshot
        return kept[1]

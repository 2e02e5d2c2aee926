"""A library's vectors in memory. They are loaded again only after the library has changed."""

from collections.abc import Sequence

from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.catalogue.snapshots import Snapshot, take_with_frames
from desktop_cbir.descriptors.descriptor import Descriptor
from desktop_cbir.errors import DamageError
from desktop_cbir.indexing import Indexer
from desktop_cbir.library.descriptors import Descriptors

# Damage to the vectors of up to this many photos is mended while the caller waits.
_MOST_MENDED_AT_ONCE = 1000


class Snapshots:
    """Hands out snapshots of one library, and keeps the last."""

    def __init__(self, catalogue: Catalogue, scope: Scope, descriptors: Descriptors) -> None:
        self._catalogue, self._scope, self._descriptors = catalogue, scope, descriptors
        self._snapshot: tuple[object, Snapshot] | None = None

    def serving(self, needs_text: bool = False, task: Task = UNWATCHED) -> Snapshot:
        """Return the vectors of the models that can answer a search now."""
        return self.current(self._descriptors.ready(needs_text), task)

    def current(self, descriptors: Sequence[Descriptor] = (), task: Task = UNWATCHED) -> Snapshot:
        """Return the vectors of some models, by default those of the chosen descriptor."""
        descriptor = descriptors[0] if descriptors else self._descriptors.chosen
        snapshot, lacking = self._load(descriptor)
        if lacking and (damage := self._descriptors.damage):
            if lacking > _MOST_MENDED_AT_ONCE:
                self._snapshot = None
                raise DamageError(f"{damage} Indexing the folder rebuilds it; no tag is lost.")
            Indexer(self._catalogue, self._scope, task).describe(descriptor)
            self.mended()
            snapshot, _ = self._load(descriptor)
        return snapshot

    def mended(self) -> None:
        """Note that indexing, or clearing the cache, has dealt with any damage."""
        if self._descriptors.damage:
            for part in self._catalogue.scopes.parts(self._scope):
                self._catalogue.folders.note_mended(part)
            self._snapshot = None

    def forget(self) -> None:
        """Let go of the vectors' files."""
        self._snapshot = None

    def _load(self, descriptor: Descriptor) -> tuple[Snapshot, int]:
        """Return the snapshot and, if it was taken just now, how many pictures it lacks."""
        state, kept = self._descriptors.state(descriptor), self._snapshot
        if kept and kept[0] == state:
            return kept[1], 0
        ids, pictures = self._catalogue.photos.pictures(self._scope)
        snapshot = take_with_frames(self._catalogue.cache, descriptor, ids, pictures)
        self._snapshot = state, snapshot
        return snapshot, int((pictures >= 0).sum()) - len(snapshot.ids)

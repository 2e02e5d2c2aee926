"""Which descriptor a folder uses."""

import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.descriptors.descriptor import CLASSIC, Descriptor, on_disk
from desktop_cbir.errors import require_choice
from desktop_cbir.records import DESCRIPTORS

_BEST_FIRST = "siglip2", "siglip", "dinov2"
_ENOUGH_COVERAGE = 0.95


@dataclass(frozen=True)
class Coverage:
    """How many of the photos that can be shown have a descriptor's vector."""

    described: int = 0
    photos: int = 0


class Descriptors:
    """`chosen` is the user's descriptor. Until it covers the folder, the best other stands in."""

    def __init__(self, catalogue: Catalogue, scope: Scope) -> None:
        self._catalogue, self._scope = catalogue, scope
        self._coverage: dict[Descriptor, tuple[object, Coverage]] = {}
        self._choosing = threading.Lock()
        self._remembered = catalogue.folders.descriptor(scope)
        theirs = {catalogue.folders.descriptor(part) for part in catalogue.scopes.parts(scope)}
        self.chosen = _best_on_disk(
            self._remembered or (theirs.pop() if len(theirs) == 1 else None)
        )

    def use(self, name: str, source: Path | None = None, task: Task = UNWATCHED) -> None:
        """Switch to a descriptor, installing it if need be, and remember it for this folder."""
        from desktop_cbir.descriptors.neural.install import install

        require_choice("descriptor", name, DESCRIPTORS)
        descriptor = on_disk(name) or Descriptor(install(name, source, task))
        with self._choosing:
            self._catalogue.folders.set_descriptor(self._scope, name)
            self.chosen, self._remembered = descriptor, name

    def after_scan(self) -> Descriptor:
        """Return the chosen descriptor. A renamed folder has only now got its own back."""
        with self._choosing:
            if self._remembered is None and (
                name := self._catalogue.folders.descriptor(self._scope)
            ):
                self.chosen, self._remembered = _best_on_disk(name), name
            return self.chosen

    def coverage(self, descriptor: Descriptor) -> Coverage:
        """Return how far a descriptor has come through the folder."""
        state, kept = self.state(descriptor), self._coverage.get(descriptor)
        if kept is None or kept[0] != state:
            pictures = self._catalogue.photos.pictures(self._scope)[1]
            described = np.isin(pictures, self._catalogue.cache.vectors.described(descriptor.key))
            kept = self._coverage[descriptor] = (
                state,
                Coverage(int(described.sum()), int((pictures >= 0).sum())),
            )
        return kept[1]

    def ready(self, needs_text: bool = False) -> list[Descriptor]:
        """Return the models that answer a search now, the descriptor or its stand-in first."""
        chosen = self.chosen
        if chosen != CLASSIC and not self._covers(chosen) and not self.damage:
            needs_text = needs_text and chosen.has_text
            others = filter(None, (on_disk(name) for name in _BEST_FIRST if name != chosen.name))
            fit = (each for each in others if each.has_text or not needs_text)
            chosen = next(filter(self._covers, fit), chosen if needs_text else CLASSIC)
        return [chosen]

    @property
    def damage(self) -> str | None:
        """Return what the cache has lost since the library was last indexed, if anything."""
        parts = self._catalogue.scopes.parts(self._scope)
        return next(filter(None, map(self._catalogue.folders.damage, parts)), None)

    def state(self, descriptor: Descriptor) -> object:
        """Return a value that changes whenever the library's vectors from a model do."""
        file = self._catalogue.cache.vectors.state(descriptor.key)
        return descriptor, file and file.name, self._catalogue.folders.revisions(self._scope).photos

    def _covers(self, descriptor: Descriptor) -> bool:
        covered = self.coverage(descriptor)
        return covered.described >= _ENOUGH_COVERAGE * covered.photos


def _best_on_disk(last: str | None) -> Descriptor:
    names = [name for name in (last, *_BEST_FIRST) if name in DESCRIPTORS]
    return next(filter(None, map(on_disk, names)), CLASSIC)

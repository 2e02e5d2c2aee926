"""Which models a folder uses: its descriptor, and any that were added beside it."""

import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Ints, locate
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import EVERYWHERE, Scope
from desktop_cbir.descriptors.descriptor import CLASSIC, Descriptor, on_disk
from desktop_cbir.descriptors.profile import Profile, profile_of
from desktop_cbir.errors import InputError, explained, require_choice
from desktop_cbir.records import DESCRIPTORS, MODELS, RECOMMENDED

# A model takes part in searches once it has seen this share of the photos.
_ENOUGH_COVERAGE = 0.95


@dataclass(frozen=True)
class Coverage:
    """How many of the photos that can be shown have a model's vectors."""

    described: int = 0
    photos: int = 0


class Descriptors:
    """`chosen` is the user's descriptor. Until it covers the folder, the best other stands in."""

    def __init__(self, catalogue: Catalogue, scope: Scope) -> None:
        self._catalogue, self._scope = catalogue, scope
        self._coverage: dict[Descriptor, tuple[object, Coverage]] = {}
        self._pictures: tuple[int, list[Ints]] | None = None
        self._choosing = threading.Lock()
        self._remembered = catalogue.folders.descriptor(scope)
        theirs = {catalogue.folders.descriptor(part) for part in catalogue.scopes.parts(scope)}
        self.chosen = _best_on_disk(
            self._remembered or (theirs.pop() if len(theirs) == 1 else None)
        )

    @staticmethod
    def profiles() -> dict[str, Profile]:
        """Return every model's profile by name, the best first."""
        return {name: profile_of(name) for name in MODELS}

    @staticmethod
    def is_on_disk(name: str) -> bool:
        """Return whether a model can be used with no download."""
        return on_disk(name) is not None

    def use(self, name: str, source: Path | None = None, task: Task = UNWATCHED) -> None:
        """Switch to a descriptor, installing it if need be, and remember it for this folder."""
        require_choice("descriptor", name, DESCRIPTORS)
        descriptor = _installed(name, source, task)
        with self._choosing:
            self._catalogue.folders.set_descriptor(self._scope, name)
            self.chosen, self._remembered = descriptor, name

    def add(self, name: str, source: Path | None = None, task: Task = UNWATCHED) -> None:
        """Have a model work beside the descriptor from now on, installing it if need be."""
        require_choice("model", name, MODELS)
        if source and (download := profile_of(name).download):
            for file in download.files.keys() - download.replaceable:
                with explained(f"read {source / file}"):
                    (source / file).stat()
        _installed(name, source, task)
        with self._choosing, self._catalogue.database.transaction():
            self._catalogue.folders.set_models(self._scope, dict.fromkeys([*self.added(), name]))
            # Otherwise the new model, as the best on disk, could become the descriptor itself.
            self._remembered = self._remembered or self.chosen.name
            self._catalogue.folders.set_descriptor(self._scope, self._remembered)

    def rebuild(self, name: str, source: Path | None = None, task: Task = UNWATCHED) -> None:
        """Build an installed model again. If its vectors then differ, drop the old ones."""
        require_choice("model", name, MODELS)
        if (old := on_disk(name)) is None or old.build is None:
            raise InputError(f"The model {name} has no build on this computer to replace.")
        new = _installed(name, source, task, again=True)
        if new.key != old.key:
            self._catalogue.cache.drop_model(name, but=NO_ROWS)
        with self._choosing:
            self.chosen = new if self.chosen.name == name else self.chosen

    def add_second_recommended(self) -> None:
        """Add the second recommended model beside the first, if that needs no download.

        A folder whose user has chosen its models keeps them.
        """
        first, second = RECOMMENDED
        is_untouched = self._catalogue.folders.models(self._scope) is None
        if is_untouched and self.chosen.name == first and on_disk(second):
            self.add(second)

    def remove(self, name: str) -> None:
        """Stop using an added model, and delete those of its vectors that no folder needs."""
        require_choice("model", name, MODELS)
        catalogue, scope = self._catalogue, self._scope
        with catalogue.database.transaction():
            if name not in (added := self.added()):
                has = ", ".join(added) or "none"
                raise InputError(f"The model {name} was not added here. This folder has: {has}.")
            # A library of all folders has its models from them, so they lose it too.
            for each in {scope, *(catalogue.scopes.parts(scope) if scope.is_whole else ())}:
                if name in (
                    theirs := added if each == scope else catalogue.folders.models(each) or []
                ):
                    catalogue.folders.set_models(each, (other for other in theirs if other != name))
        if name != CLASSIC.name:
            scopes = [Scope(f.id, f.path, True, True) for f in catalogue.folders.opened()]
            scopes.append(Scope(catalogue.folders.open(EVERYWHERE).id, EVERYWHERE, True, True))
            users = (each for each in scopes if Descriptors(catalogue, each).uses(name))
            needed = [catalogue.photos.pictures(each)[1] for each in users]
            catalogue.cache.drop_model(name, but=np.concatenate([NO_ROWS, *needed]))

    def added(self) -> list[str]:
        """Return the names of the added models. A library of all folders starts with theirs."""
        folders, parts = self._catalogue.folders, self._catalogue.scopes.parts(self._scope)
        if (names := folders.models(self._scope)) is None:
            theirs = [folders.models(part) or [] for part in parts] or [[]]
            names = [name for name in theirs[0] if all(name in each for each in theirs)]
        return [name for name in names if name in MODELS]

    def uses(self, name: str) -> bool:
        """Return whether a model is the descriptor, or works beside it."""
        return name == self.chosen.name or name in self.added()

    def in_use(self) -> list[Descriptor]:
        """Return the descriptor, and then the added models that are on disk."""
        return list(dict.fromkeys([self.chosen, *filter(None, map(on_disk, self.added()))]))

    @property
    def has_text(self) -> bool:
        """Return whether any of them reads words."""
        return any(model.has_text for model in self.in_use())

    @property
    def face_model(self) -> Descriptor | None:
        """Return the model that finds faces, if the user has asked for it."""
        return next((model for model in self.in_use() if model.has_faces), None)

    def after_scan(self) -> list[Descriptor]:
        """Return `in_use`. A renamed folder has only now got its own choices back."""
        with self._choosing:
            if self._remembered is None and (
                name := self._catalogue.folders.descriptor(self._scope)
            ):
                self.chosen, self._remembered = _best_on_disk(name), name
            return self.in_use()

    def pictures(self) -> list[Ints]:
        """Return the ids of the photos and their pictures' keys or -1."""
        revision, kept = self._catalogue.folders.revisions(self._scope).photos, self._pictures
        if kept is None or kept[0] != revision:
            kept = self._pictures = revision, self._catalogue.photos.pictures(self._scope)
        return kept[1]

    def coverage(self, descriptor: Descriptor) -> Coverage:
        """Return how far a model has come through the folder."""
        state, kept = self.state(descriptor), self._coverage.get(descriptor)
        if kept is None or kept[0] != state:
            pictures = np.sort(self.pictures()[1])  # Sorted keys are found faster.
            described = (
                locate(pictures, self._catalogue.cache.vectors.described(descriptor.key)) >= 0
            )
            kept = self._coverage[descriptor] = (
                state,
                Coverage(int(described.sum()), int((pictures >= 0).sum())),
            )
        return kept[1]

    def ready(self, needs_text: bool = False) -> list[Descriptor]:
        """Return the models that answer a search now. It covers the photos that the first has seen.

        A model waits until it has seen most photos, unless damage is why it has not. Faces need
        not wait, since many photos have none anyway.
        """
        wanted, is_damaged = self.in_use(), bool(self.damage)
        readers = [model for model in wanted if model.has_text] if needs_text else []
        ready = [m for m in wanted if m == CLASSIC or m.has_faces or is_damaged or self._covers(m)]
        if wanted[0] not in ready:
            on_offer = (each for each in map(on_disk, DESCRIPTORS) if each and each not in wanted)
            suitable = (each for each in on_offer if each.has_text or not readers)
            ready.insert(0, next(filter(self._covers, suitable), CLASSIC))
        if readers and not any(model.has_text for model in ready):
            # Words cannot wait, so they search the photos that their model has seen so far.
            ready = [readers[0], *(model for model in ready if model in wanted)]
        return list(dict.fromkeys(ready))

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


def _installed(name: str, source: Path | None, task: Task, again: bool = False) -> Descriptor:
    from desktop_cbir.descriptors.install import install

    return install(name, source, task, again)


def _best_on_disk(last: str | None) -> Descriptor:
    names = [name for name in (last, *DESCRIPTORS) if name in DESCRIPTORS]
    return next(filter(None, map(on_disk, names)))

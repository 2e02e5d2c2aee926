"""The names that a library knows: its tags, folders, places, people and cameras."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache, cached_property

from desktop_cbir.base.arrays import NO_ROWS
from desktop_cbir.base.text import ancestors, folded, leaf, plain_words, readable
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.facts import Census
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.descriptors.neural.lexicon import everyday_words

# Words that only join others, or that say no more than "photo".
FILLERS = frozenset(
    """a an the that this those these my our of in on at from with by near to and or not during for
    photo photos picture pictures""".split()  # noqa: SIM905
)


def key_of(name: str) -> str:
    """Return the form in which a typed name is looked up. Some names hold no letter."""
    return plain_words(name) or folded(name)


@cache
def everyday() -> frozenset[str]:
    """Return the words that name a thing, unless a capital says that they are a name."""
    return frozenset(map(plain_words, everyday_words())) | FILLERS


def _index(names: Iterable[str], keys: Callable[[str], Iterable[str]]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for name in names:
        for key in dict.fromkeys(map(key_of, keys(name))):
            found[key].append(name)
    return dict(found)


class KnownNames:
    """Each index, by `key_of`, is made on first use and kept. Make a new one after a change."""

    def __init__(self, catalogue: Catalogue, scope: Scope, recognises_faces: bool) -> None:
        self._catalogue, self._scope, self.recognises_faces = catalogue, scope, recognises_faces

    @cached_property
    def census(self) -> Census:
        """Return the places and cameras with their counts."""
        return self._catalogue.facts.census(self._scope)

    @cached_property
    def tags(self) -> dict[str, list[str]]:
        """Return the tags of every folder, by their last level and by their whole path."""
        used = self._catalogue.labels.names()
        levels = dict.fromkeys(level for tag in used for level in (*ancestors(tag), tag))
        return _index(levels, lambda tag: [leaf(tag), tag])

    @cached_property
    def folders(self) -> dict[str, list[str]]:
        """Return the subfolders, by their own name and by their path."""
        names, catalogue = dict[str, None](), self._catalogue
        tops = {self._scope.relative(r)[:-1] for r in catalogue.scopes.extent(self._scope).roots}
        for name in catalogue.photos.subfolders(self._scope):
            while name and name not in names:
                names[name] = None
                name = "" if name in tops else name.rpartition("/")[0]
        return _index(names, lambda name: map(readable, [name.rpartition("/")[2], name]))

    @cached_property
    def people(self) -> dict[str, list[str]]:
        """Return the people, by their whole name and by their first."""
        return _index(self._people_counts, lambda name: [name, name.split()[0]])

    def tag_for(self, person: str) -> str:
        """Return a person's tag."""
        return self._catalogue.people.tag_for(person)

    def is_in_files(self, person: str) -> bool:
        """Return whether a region names a person, rather than tags alone."""
        return folded(person) in self._named_in_files

    @cached_property
    def _named_in_files(self) -> set[str]:
        return self._catalogue.people.named_in_files()

    @cached_property
    def _people_counts(self) -> Counter[str]:
        ids = self._catalogue.photos.ids(self._scope) if self._catalogue.people.any() else NO_ROWS
        return self._catalogue.people.counts(ids, ids)

    @cached_property
    def cameras(self) -> dict[str, list[str]]:
        """Return the cameras, by their whole name and by any end of it that names the model."""

        def models(camera: str) -> list[str]:
            ends = (" ".join(camera.split()[at:]) for at in range(1, len(camera.split())))
            return [camera, *(end for end in ends if {*end} & {*"0123456789"} and _has_letter(end))]

        return _index(self.census.cameras, models)

    def places(self, keys: Iterable[str]) -> set[str]:
        """Return those of some keys that name one of the library's places."""
        return self._catalogue.facts.place_words(keys, self.census)

    @cached_property
    def offers(self) -> list[tuple[str, str, str]]:
        """Return each name to complete to: its key, its prefix or none, and how it is written."""
        tags = dict.fromkeys(tag for some in self.tags.values() for tag in some)
        folders = dict.fromkeys(name for some in self.folders.values() for name in some)
        counted = {"person": self._people_counts, "camera": self.census.cameras}
        offers = [(leaf(tag), "", leaf(tag)) for tag in tags]
        offers += [(leaf(p), "place", leaf(p)) for p, _ in self.census.levels.most_common()]
        offers += [(n, kind, n) for kind, some in counted.items() for n, _ in some.most_common()]
        offers += [(leaf(tag), "tag", tag) for tag in tags]
        offers += [(name.rpartition("/")[2], "folder", name) for name in map(readable, folders)]
        offers += [(kind, "kind", kind) for kind in ("photo", "video")]
        return [(key_of(name), kind, written) for name, kind, written in dict.fromkeys(offers)]


def _has_letter(text: str) -> bool:
    return any(map(str.isalpha, text.split()[0]))

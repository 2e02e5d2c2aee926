"""The names that a library knows: its tags, folders, files, places, people and cameras."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher, get_close_matches
from functools import cached_property

from desktop_cbir.base.arrays import NO_ROWS
from desktop_cbir.base.text import ancestors, folded, leaf, readable
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.facts import Census
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.records import PROPERTIES
from desktop_cbir.search.parsing.language import key_of

# A name of this many letters may have one slip, and a name of twice as many two.
_LETTERS_FOR_A_SLIP = 4


def _without_numbers(name: str) -> str:
    return " ".join(word for word in key_of(name).split() if not word.isdigit())


def _index(names: Iterable[str], keys: Callable[[str], Iterable[str]]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for name in names:
        for key in dict.fromkeys(map(key_of, keys(name))):
            found[key].append(name)
    return dict(found)


class KnownNames:
    """Each index, by `key_of`, is made on first use and kept. Make a new one after a change."""

    def __init__(self, catalogue: Catalogue, scope: Scope) -> None:
        self._catalogue, self._scope = catalogue, scope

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
    def folders_without_numbers(self) -> dict[str, list[str]]:
        """Return the subfolders by their own name, less any date or number in it."""
        names = dict.fromkeys(name for some in self.folders.values() for name in some)
        return _index(names, lambda name: [_without_numbers(readable(name.rpartition("/")[2]))])

    def files(self, typed: str) -> tuple[int, ...]:
        """Return the photos with a name, which may lack its ending. A number may be its end."""
        if not (words := re.findall(r"[^\W_]+", folded(typed))):
            return ()
        key, photos = key_of(typed), self._catalogue.photos
        if key.isdigit() and len(key) >= _LETTERS_FOR_A_SLIP:
            pattern = f"*{words[0]}.*"
            found = photos.named(self._scope, "", pattern).items()
            return tuple(p for p, name in found if re.search(rf"(?<!\d){key}\.\w+$", name))
        found = photos.named(self._scope, words[0], "[^a-z0-9]*".join([*words, ""])).items()
        return tuple(p for p, n in found if key in (key_of(n), key_of(os.path.splitext(n)[0])))

    def nearest(self, key: str) -> str | None:
        """Return the name from which a key differs by a small slip. Digits never slip."""
        for near in get_close_matches(key, self._correctable, cutoff=0.7):
            same = sum(
                block.size for block in SequenceMatcher(None, near, key).get_matching_blocks()
            )
            slips = max(len(near), len(key)) - same
            is_alike = re.findall(r"\d+| ", near) == re.findall(r"\d+| ", key)
            if is_alike and 0 < slips <= min(len(key) // _LETTERS_FOR_A_SLIP, 2):
                return self._correctable[near]
        return None

    @cached_property
    def _correctable(self) -> dict[str, str]:
        indexes = self.tags, self.folders, self.folders_without_numbers, self.cameras, self.people
        places = {key_of(leaf(place)): leaf(place) for place in self.census.levels}
        return {key: key.title() for index in indexes for key in index} | places

    @cached_property
    def people(self) -> dict[str, list[str]]:
        """Return the people, by their whole name and by their first."""
        return _index(self._people_counts, lambda name: [name, name.split()[0]])

    def is_album(self, tags: list[str]) -> bool:
        """Return whether none of some tags is learned."""
        return not self._catalogue.labels.learned(tags)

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
        """Return the cameras, by their make, their family, and any end that names the model."""

        def models(camera: str) -> list[str]:
            words = camera.split()
            ends = (" ".join(words[at:]) for at in range(1, len(words)))
            starts = (" ".join(words[at:end]) for at in (0, 1) for end in range(at + 1, len(words)))
            named = [*starts, *(end for end in ends if re.search(r"\d", end))]
            return [camera, *(name for name in named if len(name) > 1 and _has_letter(name))]

        return _index(self.census.cameras, models)

    def places(self, keys: Iterable[str]) -> set[str]:
        """Return those of some keys that name one of the library's places."""
        return self._catalogue.facts.place_words(keys, self.census)

    def places_of(self, name: str) -> list[int]:
        """Return the places that a name covers."""
        return self._catalogue.facts.places_named(name)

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
        offers += [(name, "is", name) for name in PROPERTIES]
        return [(key_of(name), kind, written) for name, kind, written in dict.fromkeys(offers)]


def _has_letter(text: str) -> bool:
    return any(map(str.isalpha, text.split()[0]))

"""The photos of which a term is true by their facts, their names, their writing or their pixels.

A stack is one photo from here on. Whatever holds for one of its files holds for its cover.
"""

from collections.abc import Callable

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Floats, Ints, locate
from desktop_cbir.base.text import plain_words
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.labels import DENIED, is_tag
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.catalogue.stacks import Stacks
from desktop_cbir.descriptors import properties
from desktop_cbir.descriptors.properties import Measures
from desktop_cbir.records import Filter
from desktop_cbir.search.expression import Term
from desktop_cbir.search.parsing.language import user_language
from desktop_cbir.search.periods import Period

GRADED = "blurry", "sharp", "dark"


def is_graded(term: Term) -> bool:
    """Return whether a term is a property that photos have more or less of."""
    return term.chip.kind == "is" and term.chip.value in GRADED


class Facts:
    """Answers with photo ids. Only the measures of the pixels are kept between calls.

    `refused` returns the photos whose face the user took out of a person's group.
    """

    def __init__(
        self, catalogue: Catalogue, scope: Scope, stacks: Stacks, refused: Callable[[str], Ints]
    ) -> None:
        self._refused = refused
        self._catalogue, self._scope, self.stacks = catalogue, scope, stacks
        self._measures: tuple[int, Ints, Measures] | None = None

    def passing(self, where: Filter) -> Ints:
        """Return the photos that pass a filter."""
        stacks = self.stacks
        photos = stacks.covers(stacks.shown(self._catalogue.photos.ids(self._scope, where), where))
        return photos[np.sort(np.unique(photos, return_index=True)[1])]

    def certain(self, term: Term) -> Ints:
        """Return the photos of which a term is true with no doubt, tags and writing apart."""
        found = [np.array(term.files, np.int64), *map(self._within, term.periods)]
        if term.chip.kind == "is" and not is_graded(term):
            found.append(self._with_property(term.chip.value))
        return np.concatenate(
            [self.stacks.covers(np.concatenate(found)), *map(self.passing, term.filters)]
        )

    def holding_words(self, words: str) -> tuple[Ints, Floats]:
        """Return the photos with some of the words in their writing or caption, and what share."""
        sought = dict.fromkeys(word for word in words.split() if plain_words(word))
        found = np.concatenate([NO_ROWS, *(self.passing(Filter(text=word)) for word in sought)])
        ids, counts = np.unique(found, return_counts=True)
        return ids, counts / max(len(sought), 1)

    def tagged(self, tags: tuple[str, ...]) -> tuple[Ints, Ints]:
        """Return the photos, in any folder, that have one of some tags, and those denied them."""
        catalogue = self._catalogue
        labels = [row for tag in tags for row in catalogue.labels.branch(tag)]
        having = [photo for photo, _, state in labels if is_tag(state)]
        people = list(filter(catalogue.people.is_person, tags))
        having += [photo for tag in people for photo in catalogue.people.photos_of(tag)]
        denied = [photo for photo, name, state in labels if name in tags and state in DENIED]
        denied += [photo for tag in people for photo in self._refused(tag).tolist()]
        yes, no = (self.stacks.covers(np.array(photos, np.int64)) for photos in (having, denied))
        return np.unique(yes), np.setdiff1d(no, yes)

    def measures(self) -> tuple[Ints, Measures]:
        """Return the photos that have a picture, and its measures."""
        revision, kept = self._catalogue.folders.revisions(self._scope).photos, self._measures
        if kept is None or kept[0] != revision:
            ids, pictures = self._catalogue.photos.pictures(self._scope)
            ids, pictures = ids[pictures >= 0], pictures[pictures >= 0]
            stored = self._catalogue.cache.items(properties.KIND, pictures)
            missing = np.full(len(Measures._fields), np.nan, "<f4").tobytes()
            table = b"".join(stored.get(picture) or missing for picture in pictures.tolist())
            columns = np.frombuffer(table, "<f4").reshape(-1, len(Measures._fields)).T
            kept = self._measures = revision, ids, Measures(*columns)
        return kept[1:]

    def _within(self, period: Period) -> Ints:
        if not period.yearly:
            return self._catalogue.photos.ids(
                self._scope, Filter(since=period.first, until=period.last)
            )
        ids, days = self._catalogue.photos.days(self._scope)
        return ids[period.holds(days)]

    def _with_property(self, name: str) -> Ints:
        if name == "black and white":
            ids, measures = self.measures()
            return ids[measures.is_grey]
        ids, widths, heights = self._catalogue.photos.sizes(self._scope)
        if name == "screenshot":
            return self._screenshots(ids, widths, heights)
        if name == "panorama":
            return ids[properties.is_panorama(widths, heights)]
        return ids[heights > widths if name == "portrait orientation" else widths > heights]

    def _screenshots(self, ids: Ints, widths: Ints, heights: Ints) -> Ints:
        """Return the stills from no camera that are called screenshots, or look like them."""
        stills = self._catalogue.photos.without_camera(self._scope)
        names = list(map(plain_words, user_language().spellings("properties", "screenshot")))
        called = [
            photo
            for photo, name, caption in stills
            if plain_words(name).startswith(tuple(names)) or plain_words(caption or "") in names
        ]
        measured, measures = self.measures()
        is_png = np.isin(ids, [photo for photo, name, _ in stills if name.endswith(".png")])
        is_flat = np.append(measures.is_flat, False)[locate(ids, measured)]
        alike = ids[properties.looks_like_a_screen(widths, heights, is_png, is_flat)]
        return np.union1d(called, np.intersect1d(alike, [row[0] for row in stills])).astype(
            np.int64
        )

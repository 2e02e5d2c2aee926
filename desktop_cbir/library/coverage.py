"""How much of a library a search could take in, while its indexing has not ended or at all."""

import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from desktop_cbir.base.text import plain_words
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.indexing import ocr
from desktop_cbir.library.descriptors import Descriptors
from desktop_cbir.records import Filter
from desktop_cbir.search.expression import expanded, terms_of
from desktop_cbir.search.facts import Facts
from desktop_cbir.search.parsing.parser import ParsedText

if TYPE_CHECKING:
    from desktop_cbir.search.rounds import Round


class Covered(NamedTuple):
    """So many are `done` of the `photos`. `sentence` says of what, with {} for the two numbers."""

    sentence: str
    done: int
    photos: int

    def __str__(self) -> str:
        return self.sentence.format(f"{self.done:,} of {self.photos:,} photos")


def unread_scripts(text: ParsedText) -> Iterator[str]:
    """Yield a sentence for each search for writing that no picture's can fit."""
    for term in terms_of(expanded(text.expression)):
        letters = filter(str.isalpha, plain_words(term.chip.value) * (term.chip.kind == "text"))
        if not all(unicodedata.name(letter, "").startswith(ocr.LETTERS) for letter in letters):
            yield (
                f"“{term.chip.value}” was sought in titles and captions only. "
                f"In pictures, it reads {ocr.SCRIPTS} writing."
            )


def shortfalls(
    catalogue: Catalogue, scope: Scope, descriptors: Descriptors, facts: Facts, round: "Round"
) -> list[Covered]:
    """Return each thing that a round goes by and that lacks some photos."""

    def all_covered() -> Iterator[Covered]:
        photos = catalogue.photos.count(scope) - catalogue.photos.count_unreadable(scope)
        yield Covered("Only {} were searched so far.", len(round.snapshot.ids), photos)
        terms = terms_of(expanded(round.text.expression))
        kinds, is_learned = {term.chip.kind for term in terms}, bool(round.constraints.uncertain)
        for model in descriptors.in_use():
            is_needed = (
                "person" in kinds or round.matches_by_face if model.has_faces else is_learned
            )
            if is_needed and model != round.snapshot.models[0]:
                seen = descriptors.coverage(model)
                yield Covered(f"The {model.name} model has seen {{}}.", seen.described, seen.photos)
        if "text" in kinds or (round.text.words and not descriptors.has_text):
            ids, pictures = catalogue.photos.pictures(scope)
            stills = np.isin(ids, catalogue.photos.ids(scope, Filter(kind="photo"))) & (
                pictures >= 0
            )
            read = np.isin(pictures[stills], catalogue.cache.ocr.done(ocr.VERSION))
            yield Covered("The writing has been read in {}.", int(read.sum()), len(read))
        if "is" in kinds:
            light = facts.measures()[1].light
            yield Covered("Only {} have been measured.", int(np.isfinite(light).sum()), len(light))

    return [each for each in all_covered() if each.done < each.photos]

"""Making queries, and running the pipeline on them with the library's current vectors."""

import os
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

from desktop_cbir.base.boxes import Place
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.base.text import checked_tag, readable
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.catalogue.stacks import Stacks
from desktop_cbir.descriptors.encoder import Encoder
from desktop_cbir.descriptors.parts import checked_size
from desktop_cbir.errors import InputError, checked_text, require_choice
from desktop_cbir.library.coverage import Covered, shortfalls, unread_scripts
from desktop_cbir.library.names import Names, Parts, as_list, checked_box
from desktop_cbir.library.recogniser import Recogniser
from desktop_cbir.library.snapshots import Snapshots, mending
from desktop_cbir.media.formats import Original
from desktop_cbir.query import WHOLE, Cutout, Look, Query
from desktop_cbir.records import METHODS, AnyPath, Box, Crop, Filter
from desktop_cbir.search.constraints import best_written
from desktop_cbir.search.expression import expanded, terms_of
from desktop_cbir.search.facts import Facts
from desktop_cbir.search.parsing.completions import completions
from desktop_cbir.search.parsing.language import user_language
from desktop_cbir.search.parsing.names import KnownNames
from desktop_cbir.search.parsing.parser import ParsedText, Parser
from desktop_cbir.search.parsing.upgrading import reworded

# The learners are slow to import, and listing or tagging needs none.
if TYPE_CHECKING:
    from desktop_cbir.search.rounds import Round

_MOST_COMPLETIONS = 10


class Searching:
    """Ranks a library's photos for a query. Only vectors and names are cached between calls."""

    def __init__(
        self,
        catalogue: Catalogue,
        scope: Scope,
        names: Names,
        stacks: Stacks,
        snapshots: Snapshots,
        encoder: Encoder,
        recogniser: Recogniser,
    ) -> None:
        self._recogniser = recogniser
        self._catalogue, self._scope, self._names = catalogue, scope, names
        self._snapshots, self._encoder = snapshots, encoder
        self.facts = Facts(catalogue, scope, stacks, recogniser.refused)
        self._known: tuple[object, KnownNames] | None = None
        self._last_read: tuple[Parser, ParsedText] | None = None
        catalogue.searches.reword(scope.id, lambda text: reworded(text, self.parser()))

    @mending
    def rank(self, query: Query, task: Task = UNWATCHED, last: "Round | None" = None) -> "Round":
        """Return the round that learns from all of a query's marks. The `last` one spares work."""
        from desktop_cbir.search.pipeline import Pipeline

        require_choice("method", query.method, METHODS)
        text = self.parse(query.text)
        snapshot = self._snapshots.serving(self._needs_text(query, text), task)
        pipeline = Pipeline(self._catalogue, self.facts, self._encoder)
        found = pipeline.run(snapshot, query.committed(), text, task, last)
        # A search outlives the model that read its words, if it has anything else to go by.
        is_unread = text.words and not (snapshot.text_model or found.constraints.known)
        if is_unread and replace(query, text="").is_blank:
            raise self._no_words()
        return found

    def look_closer(self, round: "Round", count: int, task: Task) -> dict[int, Look]:
        """Describe close-ups of a round's most promising photos, and return them for its query."""
        from desktop_cbir.search.closer import CloseUpReader

        reader = CloseUpReader(self._catalogue, self._encoder, round.snapshot, task)
        looks = reader.take(round.promising_looks(count))
        task.check()
        return looks

    def state(self, query: Query) -> object:
        """Return a value that changes whenever a query's round would. It loads the vectors."""
        text = self.parse(query.text)
        terms = terms_of(expanded(text.expression))
        filters = [query.where, *(where for term in terms for where in term.filters)]
        by_tags = any(
            where and (where.tags or where.untagged or where.person or where.rating)
            for where in filters
        )
        by_writing = any(term.unquoted for term in terms) or any(w and w.text for w in filters)
        return (
            self._snapshots.serving(self._needs_text(query, text)),
            text,
            (query.tag or any(term.tags for term in terms)) and self._catalogue.labels.revision(),
            by_tags and self._catalogue.folders.revisions(self._scope).tags,
            by_writing and self._catalogue.cache.ocr.count(),
        )

    def parse(self, text: str) -> ParsedText:
        """Return what the search box makes of a text."""
        if not text:
            return ParsedText()
        parser, kept = self.parser(), self._last_read
        if kept is None or (kept[0], kept[1].text) != (parser, text):
            kept = self._last_read = parser, parser.parse(text)
        return kept[1]

    def unread(self, text: ParsedText) -> list[str]:
        """Return the phrases that no model reads, and that no writing or caption holds."""
        if self._snapshots.descriptors.has_text:
            return []
        return [
            term.words
            for term in text.terms
            if term.chip.kind == "words"
            and not term.filters
            and not len(best_written(*self.facts.holding_words(term.unquoted), has_model=False))
        ]

    def shortfalls(self, round: "Round") -> list[Covered]:
        """Return each thing that a round goes by, and that has covered only part of the library."""
        return shortfalls(
            self._catalogue, self._scope, self._snapshots.descriptors, self.facts, round
        )

    def notes(self, round: "Round") -> list[str]:
        """Return a sentence for each thing that a round could not take in."""
        unread = (
            f"“{words}” was left out: it needs the SigLIP 2 model."
            for words in self.unread(round.text)
        )
        return [*unread, *unread_scripts(round.text), *map(str, self.shortfalls(round))]

    def checked_words(self, typed: object) -> str:
        """Return new words for a search, unless nothing in them can be used."""
        text = self.parse(words := checked_text("text", typed))
        if text.terms and len(self.unread(text)) == len(text.terms):
            raise self._no_words()
        return words

    def completions(self, text: str, most: int = _MOST_COMPLETIONS) -> list[str]:
        """Return the texts in which the last words have become a name that the library knows."""
        return completions(text, self._known_names(), most)

    def query(
        self, like: Parts, text: str | None, tag: str | None, method: str, where: Filter | None
    ) -> Query:
        """Return the query for example pictures, words, a tag, or any of them together."""
        examples, pictures = [], []
        for example in as_list(like):
            if isinstance(example, Crop):
                pictures.append(self.picture(example.path, checked_box(example.box)))
            elif photo := self._names.find(example):
                examples.append(self._with_picture(photo))
            else:
                pictures.append(self.picture(example))
        query = Query(
            examples=tuple(dict.fromkeys(examples)),
            pictures=tuple(pictures),
            text=self.checked_words(text),
            tag=checked_tag(tag) if tag else "",
            method=method,
            where=self._names.checked(where),
            seen_up_to=self._catalogue.photos.newest_id(),
        )
        taught = examples or pictures or query.text or self._snapshots.descriptors.has_text
        if query.tag and not (taught or self._is_used(query.tag)):
            raise InputError(
                f"No photo has the tag {query.tag!r} yet, so there is nothing to learn from."
            )
        return query

    def picture(
        self, path: AnyPath, box: Box | None = None, seconds: float | None = None
    ) -> Cutout:
        """Return a file, or a part or a frame of it, for `Query.pictures`."""
        box, file = WHOLE if box is None else checked_box(box), str(self._names.absolute(path))
        if os.path.isfile(file) and not self._names.find(path):
            return self._encoder.cutout(Original(file), box)
        [photo] = self._catalogue.photos.rows(self._names.require(path)).values()
        if box != WHOLE and (face := self._recogniser.at([(photo.id, Place(box, seconds))])[0]):
            return Cutout(b"", None, face.picture, face.place.box)  # A saved search holds no face.
        checked_size(box, photo.width, photo.height)
        try:
            return self._encoder.cutout(photo.original(seconds), box)
        except InputError:
            if photo.picture is None or not (
                thumbnail := self._catalogue.cache.thumbnail(photo.picture)
            ):
                raise
            return Cutout(self._encoder.cutout(thumbnail, box).jpeg, None, photo.picture, box)

    def box_on(self, photo: int, box: object) -> Box:
        """Return a box that may be marked on a photo, or refuse it."""
        row = self._catalogue.photos.rows([photo])[photo]
        return checked_size(checked_box(box), row.width, row.height)

    def count_new_matches(self, query: Query, task: Task = UNWATCHED) -> int:
        """Return how many matches of a saved search were added since it was last seen."""
        if query.is_blank or query.seen_up_to >= self._catalogue.photos.newest_id():
            return 0
        round = self.rank(query, task)
        return int((round.results(round.match_count(query.cut))[0] > query.seen_up_to).sum())

    def _no_words(self) -> InputError:
        name = self._snapshots.descriptors.chosen.name
        return InputError(
            f"The {name} descriptor cannot search by words. Choose siglip2, which can."
        )

    def _needs_text(self, query: Query, text: ParsedText) -> bool:
        has_words = any(term.words for term in terms_of(expanded(text.expression)))
        return has_words or bool(query.tag and not self._is_used(query.tag))

    def _is_used(self, tag: str) -> bool:
        labels, people = self._catalogue.labels, self._catalogue.people
        return labels.has(tag) or bool(people.is_person(tag) and people.photos_of(tag))

    def parser(self) -> Parser:
        """Return the parser for the library as it is now."""
        models = self._snapshots.descriptors.in_use()
        return Parser(
            names=self._known_names(),
            language=user_language(),
            today=date.today(),
            recognises_faces=any(model.has_faces for model in models),
            knows_subjects=any(m.profile.knows_subjects and not m.has_faces for m in models),
        )

    def _known_names(self) -> KnownNames:
        catalogue, kept = self._catalogue, self._known
        state = catalogue.folders.revisions(self._scope).photos, catalogue.labels.revision()
        if kept is None or kept[0] != state:
            kept = self._known = state, KnownNames(catalogue, self._scope)
        return kept[1]

    def _with_picture(self, photo: int) -> int:
        row = self._catalogue.photos.rows([photo])[photo]
        if row.picture is None and row.problem:
            name = readable(self._scope.relative(row.path))
            raise InputError(f"Cannot search by {name}. {row.problem}")
        return photo

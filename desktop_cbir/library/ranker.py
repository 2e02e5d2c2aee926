"""Making queries, and the rounds that answer them, by photo id."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.base.text import checked_tag, readable
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.query import Query
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.catalogue.snapshots import Snapshot
from desktop_cbir.descriptors.encoder import WHOLE, Cutout, Encoder
from desktop_cbir.descriptors.parts import checked_size
from desktop_cbir.errors import InputError, checked_text, require_choice
from desktop_cbir.library.descriptors import Descriptors
from desktop_cbir.library.names import Names, Parts, as_list, checked_box
from desktop_cbir.library.snapshots import Snapshots
from desktop_cbir.media.formats import Original
from desktop_cbir.records import METHODS, AnyPath, Box, Crop, Curve, Filter
from desktop_cbir.search.fitting import fit
from desktop_cbir.search.phrasebook import Phrasebook
from desktop_cbir.search.wording import Wording, completions, read

# The learners are slow to import, and listing or tagging needs none.
if TYPE_CHECKING:
    from desktop_cbir.search.rounds import Round

_MOST_COMPLETIONS = 10


class Ranker:
    """It stores nothing but cached vectors."""

    def __init__(
        self,
        catalogue: Catalogue,
        scope: Scope,
        names: Names,
        descriptors: Descriptors,
        snapshots: Snapshots,
        encoder: Encoder,
    ) -> None:
        self._catalogue, self._scope, self._names = catalogue, scope, names
        self._descriptors, self._encoder = descriptors, encoder
        self._snapshots = snapshots
        self._book: tuple[object, Phrasebook] | None = None

    def wording(self, text: str) -> Wording:
        """Return what the search box makes of a text."""
        return read(text, self._phrasebook()) if text else Wording()

    def is_written(self, wording: Wording) -> bool:
        """Return whether writing or a caption answers the words, so that they need no model."""
        return len(fit(self._catalogue, self._scope, wording).saying(has_model=False)) > 0

    def completions(self, text: str, most: int = _MOST_COMPLETIONS) -> list[str]:
        """Return the texts in which the last words have become a name that the library knows."""
        return completions(text, self._phrasebook(), most)

    def query(
        self, like: Parts, text: str | None, tag: str | None, method: str, where: Filter | None
    ) -> Query:
        """Return the query for example pictures, words, a tag, or any of them together."""
        require_choice("method", method, METHODS)
        examples, pictures = [], []
        for example in as_list(like):
            if isinstance(example, Crop):
                pictures.append(self.picture(example.path, checked_box(example.box)))
            elif photo := self._names.find(example):
                examples.append(self._with_picture(photo))
            else:
                pictures.append(self.picture(example))
        query = Query(
            *(tuple(dict.fromkeys(examples)), tuple(pictures), checked_text("text", text)),
            tag=checked_tag(tag) if tag else "",
            method=method,
            where=self._names.checked(where),
            seen_up_to=self._catalogue.photos.newest_id(),
        )
        taught = examples or pictures or query.text or self._descriptors.chosen.has_text
        if query.tag and not (taught or self._catalogue.labels.has(query.tag)):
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

    def rank(self, query: Query, task: Task = UNWATCHED) -> "Round":
        """Return the round that learns from all of a query's marks."""
        snapshot = self._snapshots.serving(self._needs_text(query), task)
        return self._rank(snapshot, query.next_round(), task)

    def rerank(self, round: "Round", query: Query, task: Task = UNWATCHED) -> "Round":
        """Return another query's round on the same snapshot, so that the two compare."""
        return self._rank(round.snapshot, query, task)

    def filtered(self, round: "Round", where: Filter | None) -> "Round":
        """Return a round that lists the photos which pass a filter now."""
        from desktop_cbir.search.ranking import filtered

        if round.lesson.is_sifted:  # Other photos may pass now, which that round did not read.
            return self.rerank(round, replace(round.query, where=where))
        return filtered(self._catalogue, self._scope, round, where)

    def basis(self, query: Query) -> object:
        """Return a value that changes whenever the round of an unchanged query would."""
        filters = [query.where, *(f for t in self._wording_of(query).terms for f in t.filters)]
        by_tags = any(where and (where.tags or where.untagged) for where in filters)
        return (
            self._snapshots.serving(self._needs_text(query)),
            (query.tag or self._wording_of(query).tags) and self._catalogue.labels.revision(),
            self._wording_of(query),
            by_tags and self._catalogue.folders.revisions(self._scope).tags,
        )

    def curve(self, round: "Round", truth: Ints | None) -> Curve | None:
        """Return a round's curve against the ids of the right photos, or else the expected one."""
        from desktop_cbir.search.curves import precision_recall

        return precision_recall(round, truth)

    def count_new_matches(self, query: Query, task: Task = UNWATCHED) -> int:
        """Return how many matches of a saved search were added since it was last seen."""
        if query.is_blank or query.seen_up_to >= self._catalogue.photos.newest_id():
            return 0
        round = self.rank(query, task)
        return int((round.results(round.match_count(query.cut))[0] > query.seen_up_to).sum())

    def _needs_text(self, query: Query) -> bool:
        is_new_tag = query.tag and not self._catalogue.labels.has(query.tag)
        return bool(self._wording_of(query).words or is_new_tag)

    def _rank(self, snapshot: Snapshot, query: Query, task: Task) -> "Round":
        from desktop_cbir.search.ranking import rank

        parts = self._catalogue, self._encoder, self._scope
        return rank(*parts, snapshot, query, self._wording_of(query), task)

    def _wording_of(self, query: Query) -> Wording:
        return Wording(query.text, query.text) if query.words_alone else self.wording(query.text)

    def _phrasebook(self) -> Phrasebook:
        catalogue, kept = self._catalogue, self._book
        state = catalogue.folders.revisions(self._scope).photos, catalogue.labels.revision()
        if kept is None or kept[0] != state:
            kept = self._book = state, Phrasebook(catalogue, self._scope)
        return kept[1]

    def _with_picture(self, photo: int) -> int:
        row = self._catalogue.photos.rows([photo])[photo]
        if row.picture is None and row.problem:
            name = readable(self._scope.relative(row.path))
            raise InputError(f"Cannot search by {name}. {row.problem}")
        return photo

"""Making queries, and the rounds that answer them, by photo id."""

import os
from typing import TYPE_CHECKING

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.base.text import checked_tag, readable
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.folders import Scope
from desktop_cbir.catalogue.query import Query
from desktop_cbir.descriptors.encoder import WHOLE, Cutout, Encoder
from desktop_cbir.descriptors.parts import checked_size
from desktop_cbir.errors import InputError, checked_text, require_choice
from desktop_cbir.library.descriptors import Descriptors
from desktop_cbir.library.names import Names, Parts, as_list, checked_box
from desktop_cbir.records import METHODS, AnyPath, Box, Crop, Curve, Filter

# The learners are slow to import, and listing or tagging needs none.
if TYPE_CHECKING:
    from desktop_cbir.search.rounds import Round


class Ranker:
    """It stores nothing but cached vectors."""

    def __init__(
        self,
        catalogue: Catalogue,
        scope: Scope,
        names: Names,
        descriptors: Descriptors,
        encoder: Encoder,
    ) -> None:
        self._catalogue, self._scope, self._names = catalogue, scope, names
        self._descriptors, self._encoder = descriptors, encoder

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

    def picture(self, path: AnyPath, box: Box | None = None) -> Cutout:
        """Return a file, or a part of it, for `Query.pictures`."""
        box, file = WHOLE if box is None else checked_box(box), str(self._names.absolute(path))
        if os.path.isfile(file) and not self._names.find(path):
            return self._encoder.cutout(file, box)
        [photo] = self._catalogue.photos.rows(self._names.require(path)).values()
        checked_size(box, photo.width, photo.height)
        try:
            return self._encoder.cutout(photo.path, box)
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
        from desktop_cbir.search.rounds import rank

        snapshot = self._descriptors.serving(self._needs_text(query), task)
        return rank(self._catalogue, self._encoder, self._scope, snapshot, query.next_round(), task)

    def rerank(self, round: "Round", query: Query, task: Task = UNWATCHED) -> "Round":
        """Return another query's round on the same snapshot, so that the two compare."""
        from desktop_cbir.search.rounds import rank

        return rank(self._catalogue, self._encoder, self._scope, round.snapshot, query, task)

    def filtered(self, round: "Round", where: Filter | None) -> "Round":
        """Return a round that lists the photos which pass a filter now."""
        from desktop_cbir.search.rounds import filtered

        return filtered(self._catalogue, self._scope, round, where)

    def basis(self, query: Query) -> object:
        """Return a value that changes whenever the round of an unchanged query would."""
        by_tags = query.where and (query.where.tags or query.where.untagged)
        return (
            self._descriptors.serving(self._needs_text(query)),
            query.tag and self._catalogue.labels.revision(),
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
        return bool(query.text or (query.tag and not self._catalogue.labels.has(query.tag)))

    def _with_picture(self, photo: int) -> int:
        row = self._catalogue.photos.rows([photo])[photo]
        if row.picture is None and row.problem:
            name = readable(self._scope.relative(row.path))
            raise InputError(f"Cannot search by {name}. {row.problem}")
        return photo

"""The window's search session, with the threads and signals that a window needs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from desktop_cbir.base.tasks import Task
from desktop_cbir.errors import InputError
from desktop_cbir.gui.state.folder import OpenFolder, Urgency
from desktop_cbir.gui.state.indexing import IndexingState
from desktop_cbir.library.helpful_boxes import helpful_boxes
from desktop_cbir.query import Query, StoredSearch
from desktop_cbir.records import Box, Filter
from desktop_cbir.search.locating import Moment
from desktop_cbir.search.rounds import Round
from desktop_cbir.search.session import Rule, SearchSession


def _ranking_key(stored: StoredSearch) -> object:
    """Return the fields whose change starts a round at once. Marks wait for the user."""
    query = stored.query
    return stored.id, query.pictures, query.text, query.tag, query.method, query.round


class Finder(QObject):
    """The window's `search` session, and the store of its query.

    `query` changes at each click, and `round` only when the user asks for the next one.
    The stored search is the truth, and a script may change it too. A click shows at once, and is
    replaced by what is stored when no write is left in the queue.
    """

    query_changed = Signal()
    round_wanted = Signal()
    round_changed = Signal()
    round_refreshed = Signal()
    saved_changed = Signal()
    filter_opened = Signal(object)

    def __init__(self, folder: OpenFolder, indexing: IndexingState) -> None:
        super().__init__(folder)
        self._folder, self._searches = folder, folder.library.searches
        self.query = Query(method=folder.preferences["method"])
        self.search = SearchSession(self)
        self.stored = StoredSearch(0, None, Query())
        self.is_ranking = self.is_waiting = False
        self._indexing, self._is_early = indexing, False
        self._writes, self._wants_round = 0, False
        self._newest_when_opened: dict[int, int] = {}
        self._matched_boxes: dict[int, Box | None] = {}
        indexing.changed.connect(self._follow_index)
        indexing.descriptor_changed.connect(self.run)
        for signal in folder.searches_changed, folder.photos_changed, folder.history.travelled:
            signal.connect(self.reload)
        folder.searches_changed.connect(self.saved_changed)

    @property
    def round(self) -> Round | None:
        """Return the round on show."""
        return self.search.round

    @property
    def name(self) -> str | None:
        """Return the name under which the search is saved."""
        return self.stored.name

    @property
    def round_number(self) -> int:
        """Return how many rounds of marks are behind the ranking on show."""
        return self.round.query.round if self.round else 0

    def mark_of(self, photo: int) -> bool | None:
        """Return True for relevant, False for irrelevant, and None for unmarked."""
        return self.query.mark_of(photo)

    def drawn_box(self, photo: int) -> Box | None:
        """Return the box that the user has drawn on a photo."""
        return mark.box if (mark := self.query.marks.get(photo)) else None

    def moments_of(self, photos: list[int]) -> dict[int, Moment]:
        """Return the frame at which each video among some photos matched."""
        return self.round.moments(photos) if self.round else {}

    def boxes_of(self, photos: list[int]) -> dict[int, Box | None]:
        """Return each photo's drawn box, or else where it matched, if that helps."""
        if self.round and (new := [photo for photo in photos if photo not in self._matched_boxes]):
            self._matched_boxes |= dict.fromkeys(new) | helpful_boxes(self.round, np.array(new))
        return {photo: self.drawn_box(photo) or self._matched_boxes.get(photo) for photo in photos}

    def mark(self, photos: Sequence[int], relevant: bool | None, box: Box | None = None) -> None:
        """Mark photos yes or no, or with None clear their marks."""
        if relevant is None:
            self.search.unmark(photos)
        elif relevant:
            self.search.mark(relevant=photos, boxes=dict.fromkeys(photos, box) if box else None)
        else:
            self.search.mark(irrelevant=photos)

    def point_at(self, photo: int, box: Box) -> None:
        """Mark a photo yes for what is in a box, unless that is too small."""
        check = self._folder.library.searching.box_on
        self._folder.editor.submit(
            lambda _: check(photo, box), lambda checked: self.mark([photo], True, checked)
        )

    def start(self, **what: Any) -> None:
        """Begin a new search for `Query` fields; with none, return to browsing."""
        fresh = Query(method=self.query.method, **what)
        self._show_query(replace(fresh, where=self.query.where))
        self._write(lambda: self._searches.show_new(fresh), "New Search", then_rank=True)

    def refine(self, text: str) -> None:
        """Change the words, and keep the marks."""
        self._wants_round = True
        self.search.refine(text, self.query.method)

    def use_method(self, method: str) -> None:
        """Change the method, which is no step to undo."""
        self.change(None, lambda query: replace(query, method=method))

    def narrow(self, where: Filter | None) -> None:
        """Rank within the window's filter. It is stored only when the search is saved."""
        self.query = replace(self.query, where=where)
        self._indexing.priority.subfolder = where.folder if where else ""
        if self.is_ranking:
            self.run()
        elif self.round:  # Marks that were made since that round still wait for the next.
            self._rank_and_show(replace(self.round.query, where=where))

    def next_round(self) -> None:
        """Learn from the marks so far. Ranking starts in `_adopt`, once they are stored."""
        self._wants_round = True
        self.round_wanted.emit()
        self.search.next_round()

    def save(self, name: str) -> None:
        """Keep this search under a name. Later marks are saved with it."""
        where = self.query.where
        self._newest_when_opened.pop(self.stored.id, None)
        self._write(lambda: self._searches.save_shown(name, where), None)

    def reopen(self, name: str) -> None:
        """Go on with a saved search."""

        def show() -> None:
            stored = self._searches.show_named(name)
            self._newest_when_opened[stored.id] = stored.query.seen_up_to

        self._write(show, "Open Search", then_rank=True)

    def forget(self, name: str) -> None:
        """Delete a saved search."""
        self._write(lambda: self._searches.delete(name), "Delete Search")

    def reload(self) -> None:
        """Show the search as it is stored."""
        self._folder.editor.submit(lambda _: self._searches.shown(), self._adopt, "search")

    def run(self) -> None:
        """Rank the photos by the query as it stands."""
        if self.query.is_blank:
            self.let_go()
        else:
            self._rank_and_show(self.query)

    def _rank_and_show(self, query: Query) -> None:
        self.is_ranking, self._is_early = True, self._indexing.is_first
        work = partial(self._rank, query, self.round)
        self._folder.learner.submit(work, self.show_round, "round", Urgency.ROUND, self._failed)
        self.query_changed.emit()

    def rank_again(self) -> None:
        """Repeat the round on show, since other photos may now pass its filter."""
        if self.round and not self.is_ranking:
            work, learner = partial(self._rank, self.round.query, self.round), self._folder.learner
            learner.submit(work, self._refresh, "round", Urgency.ROUND, self._failed)

    def change(self, label: str | None, rule: Rule) -> None:
        """Show a rule's effect at once, and queue it for the stored search."""
        method = self.query.method

        def with_method(query: Query) -> Query:
            return rule(replace(query, method=method) if query.is_blank else query)

        if (changed := rule(self.query)) == self.query:
            label = None
        self._show_query(changed)
        self._write(lambda: self._searches.change_shown(label, with_method), label)

    def _write(
        self, write: Callable[[], object], label: str | None, then_rank: bool = False
    ) -> None:
        """Queue a write on the editor's thread, and then a `reload` of what it has stored."""

        def ended(_: object = None) -> None:
            self._writes -= 1

        def failed(message: str) -> None:
            ended()
            self._folder.failed.emit(message)

        self._writes += 1
        self._wants_round |= then_rank
        self._folder.editor.submit(lambda _: write(), ended, failed=failed)
        self.reload()
        self._folder.look_for_changes()
        if label:
            self._folder.history.expect(label)

    def let_go(self) -> None:
        """Drop the round, and with it the vectors' file. The search itself is kept."""
        self._folder.learner.cancel("round")
        self.show_round(None)

    def _adopt(self, stored: StoredSearch) -> None:
        """Show the stored search, and rank if a round was asked for or the search has changed."""
        if self._writes:
            return
        before, self.stored, query = self.stored, stored, stored.query
        if stored.id != before.id and query.where and query.where != self.query.where:
            self.query = replace(self.query, where=query.where)
            self.filter_opened.emit(query.where)
        seen = (
            self._newest_when_opened.setdefault(stored.id, query.seen_up_to) if stored.name else 0
        )
        method = self.query.method if query.is_blank else query.method
        # Marks alone are no search until the user asks for one.
        is_asked = self.round or query.round or not replace(query, marks={}).is_blank
        is_other = _ranking_key(stored) != _ranking_key(before)
        self._show_query(replace(query, where=self.query.where, method=method, seen_up_to=seen))
        if self._wants_round or (is_other and (is_asked or stored.name)):
            self._wants_round = False
            self.run()
        elif (
            self.round
            and query.looks != before.query.looks
            and query.looks != self.round.query.looks
        ):
            # Marks that were made since the round on show still wait for the next.
            ranked = self.query if self.is_ranking else self.round.query
            self._rank_and_show(replace(ranked, looks=query.looks))

    def _show_query(self, query: Query) -> None:
        self.query = query
        self.query_changed.emit()

    def _follow_index(self) -> None:
        """Retry a waiting search, and rank again when the first indexing ends."""
        is_due = self._is_early and not (self._indexing.is_first or self.query.marks)
        if (self.is_waiting and not self._folder.learner.is_busy("round")) or (
            is_due and self.round
        ):
            self.run()

    def _rank(self, query: Query, last: Round | None, task: Task) -> Round:
        task.report("Searching")
        result = self._folder.library.searching.rank(query, task, last)
        if not len(result.snapshot.ids):
            raise InputError("No photo has been indexed, so there is nothing to search.")
        return result

    def show_round(self, result: Round | None) -> None:
        """Put a finished round on show, or none."""
        self.search.round, self._matched_boxes = result, {}
        self.is_ranking = self.is_waiting = False
        self.query_changed.emit()
        self.round_changed.emit()

    def _refresh(self, result: Round) -> None:
        self.search.round, self._matched_boxes = result, {}
        self.round_refreshed.emit()

    def _failed(self, message: str) -> None:
        self.is_ranking = self.is_waiting = self._is_early
        self.query_changed.emit()
        if not self.is_waiting:
            self._folder.failed.emit(message)
        elif not self._indexing.is_first:
            self.run()

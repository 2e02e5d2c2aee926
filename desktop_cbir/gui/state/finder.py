"""The library's search for this window, as signals: its marks, its rounds, and saving it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from desktop_cbir.base.tasks import Task
from desktop_cbir.errors import InputError
from desktop_cbir.gui.state.folder import OpenFolder, Urgency
from desktop_cbir.gui.state.indexing import Indexing
from desktop_cbir.library.searches import Rule
from desktop_cbir.library.values import Moment, Query, Round, StoredSearch
from desktop_cbir.records import Box, Filter


def _needs_a_round(stored: StoredSearch) -> object:
    """Return a value that changes with all but the marks and the line, which wait for the user."""
    query = stored.query
    return stored.id, query.pictures, query.text, query.tag, query.method, query.round


class Finder(QObject):
    """`query` changes at each click. `round` changes only when the user asks for the next one.

    The stored search is the truth, and a script may change it too. A click shows at once, and is
    replaced by what is stored when no write is left in the queue.
    """

    query_changed = Signal()
    round_changed = Signal()
    saved_changed = Signal()
    filter_opened = Signal(object)

    def __init__(self, folder: OpenFolder, indexing: Indexing) -> None:
        super().__init__(folder)
        self._folder, self._searches = folder, folder.library.searches
        self.query = Query(method=folder.preferences["method"])
        self.round: Round | None = None
        self.stored = StoredSearch(0, None, Query())
        self.searching = self.is_waiting = False
        self._indexing, self._is_early = indexing, False
        self._writes, self._wants_round = 0, False
        self._seen_before: dict[int, int] = {}
        self._seen: dict[int, Box | None] = {}
        indexing.changed.connect(self._follow_index)
        indexing.descriptor_changed.connect(self.run)
        for signal in folder.searches_changed, folder.photos_changed, folder.history.travelled:
            signal.connect(self.reload)
        folder.searches_changed.connect(self.saved_changed)

    @property
    def name(self) -> str | None:
        """Return the name under which the search is saved."""
        return self.stored.name

    @property
    def number(self) -> int:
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
        """Return each photo's drawn box, or else where it matched."""
        if self.round and (new := [photo for photo in photos if photo not in self._seen]):
            self._seen.update(zip(new, self.round.seen(new), strict=True))
        return {photo: self.drawn_box(photo) or self._seen.get(photo) for photo in photos}

    def mark(self, photos: Iterable[int], relevant: bool | None, box: Box | None = None) -> None:
        """Mark photos, or with None clear their marks. A yes without a box keeps any old one."""
        chosen, method = list(photos), self.query.method
        boxes = {photo: drawn for photo in chosen if (drawn := box or self.drawn_box(photo))}
        moments = {photo: moment.seconds for photo, moment in self.moments_of(chosen).items()}

        def rule(query: Query) -> Query:
            query = replace(query, method=method) if query.is_blank else query
            if relevant is None:
                return query.unmarked(chosen)
            if relevant:
                return query.marked(chosen, (), boxes, moments)
            return query.marked((), chosen, moments=moments)

        self._change("Mark", rule)

    def point_at(self, photo: int, box: Box) -> None:
        """Mark a photo yes for what is in a box, unless that is too small."""
        check = self._folder.library.ranker.box_on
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
        method = self.query.method
        self._change("Change Search", lambda q: replace(q, text=text, method=method).with_cut(None))
        self._change(None, Query.next_round, then_rank=True)

    def use_method(self, method: str) -> None:
        """Change the method, which is no step to undo."""
        self._change(None, lambda query: replace(query, method=method))

    def narrow(self, where: Filter | None) -> None:
        """Rank within the window's filter. It is stored only when the search is saved."""
        self.query = replace(self.query, where=where)
        self._indexing.attention.subfolder = where.folder if where else ""
        if self.round or self.searching:
            self.run()

    def move_line(self, cut: int | None) -> None:
        """End the matches after `cut` results, or with None where the program would."""
        self._change("Move Line", lambda query: query.with_cut(cut))

    def next_round(self) -> None:
        """Learn from the marks so far."""
        learned = self.round is not None and self.round.query.marks == self.query.marks
        self._change(
            None, lambda query: query.next_round().with_cut(query.cut if learned else None), True
        )

    def save(self, name: str) -> None:
        """Keep this search under a name. Later marks are saved with it."""
        where = self.query.where
        self._seen_before.pop(self.stored.id, None)
        self._write(lambda: self._searches.save_shown(name, where), None)

    def reopen(self, name: str) -> None:
        """Go on with a saved search."""

        def show() -> None:
            stored = self._searches.show_named(name)
            self._seen_before[stored.id] = stored.query.seen_up_to

        self._write(show, "Open Search", then_rank=True)

    def forget(self, name: str) -> None:
        """Delete a saved search."""
        self._write(lambda: self._searches.delete(name), "Delete Search")

    def reload(self) -> None:
        """Show the search as it is stored."""
        self._folder.editor.submit(lambda _: self._searches.shown(), self._adopt, "search")

    def run(self) -> None:
        """Rank the photos by the query as it stands."""
        query, learner = self.query, self._folder.learner
        self.searching, self._is_early = not query.is_blank, self._indexing.is_first
        if self.searching:
            work = partial(self._rank, query)
            learner.submit(work, self._show, "round", Urgency.ROUND, self._failed)
            self.query_changed.emit()
        else:
            learner.cancel("round")
            self._show(None)

    def _change(self, label: str | None, rule: Rule, then_rank: bool = False) -> None:
        if (changed := rule(self.query)) == self.query:
            label = None
        self._show_query(changed)
        self._write(lambda: self._searches.change_shown(label, rule), label, then_rank)

    def _write(
        self, write: Callable[[], object], label: str | None, then_rank: bool = False
    ) -> None:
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
        self._show(None)

    def _adopt(self, stored: StoredSearch) -> None:
        if self._writes:
            return
        before, self.stored, query = self.stored, stored, stored.query
        if stored.id != before.id and query.where and query.where != self.query.where:
            self.query = replace(self.query, where=query.where)
            self.filter_opened.emit(query.where)
        seen = self._seen_before.setdefault(stored.id, query.seen_up_to) if stored.name else 0
        method = self.query.method if query.is_blank else query.method
        # Marks alone are no search until the user asks for one.
        is_asked = self.round or query.round or not replace(query, marks={}).is_blank
        is_other = _needs_a_round(stored) != _needs_a_round(before)
        self._show_query(replace(query, where=self.query.where, method=method, seen_up_to=seen))
        if self._wants_round or (is_other and (is_asked or stored.name)):
            self._wants_round = False
            self.run()

    def _show_query(self, query: Query) -> None:
        self.query = query
        self.query_changed.emit()

    def _follow_index(self) -> None:
        """Try a waiting search again, and give one that saw only part of the photos them all."""
        is_due = self._is_early and not (self._indexing.is_first or self.query.marks)
        if (self.is_waiting and not self._folder.learner.is_busy("round")) or (
            is_due and self.round
        ):
            self.run()

    def _rank(self, query: Query, task: Task) -> Round:
        task.report("Searching")
        result = self._folder.library.ranker.rank(query, task)
        if not len(result.snapshot.ids):
            raise InputError("No photo has been indexed, so there is nothing to search.")
        result.match_count(None)  # Its slow work is done here, so that reading it stalls nothing.
        return result

    def _show(self, result: Round | None) -> None:
        self.round, self._seen = result, {}
        self.searching = self.is_waiting = False
        self.query_changed.emit()
        self.round_changed.emit()

    def _failed(self, message: str) -> None:
        self.searching = self.is_waiting = self._is_early
        self.query_changed.emit()
        if not self.is_waiting:
            self._folder.failed.emit(message)
        elif not self._indexing.is_first:
            self.run()

"""The search in hand: its marks, its rounds, and saving it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from desktop_cbir.base.tasks import Task
from desktop_cbir.errors import InputError
from desktop_cbir.gui.state.folder import OpenFolder, Urgency
from desktop_cbir.gui.state.history import Step
from desktop_cbir.gui.state.indexing import Indexing
from desktop_cbir.search import Query, Round, run_round

_OTHER_SEARCH = ("New Search", "Clear Search", "Open Search")


def subject(query: Query) -> object:
    """Return what a query looks for, without its marks."""
    return query.examples, query.pictures, query.text, query.tag


def is_blank(query: Query) -> bool:
    """Return whether there is nothing to rank the photos by."""
    return subject(query) == subject(Query()) and not query.relevant and not query.irrelevant


class Finder(QObject):
    """`query` changes at each click. `round` changes only when the user asks for the next one."""

    query_changed = Signal()
    round_changed = Signal()
    saved_changed = Signal()

    def __init__(self, folder: OpenFolder, indexing: Indexing) -> None:
        super().__init__(folder)
        self._folder, self._indexing = folder, indexing
        self._catalogue, self._root = folder.workspace.catalogue, folder.workspace.root
        self._last_key = f"last search:{folder.workspace.folder}"
        self.query = Query(method=folder.preferences["method"])
        self.round: Round | None = None
        self.number = 0
        self.name: str | None = None
        self.searching = False
        indexing.descriptor_changed.connect(self.run)

    def mark_of(self, photo: int) -> bool | None:
        """Return True for relevant, False for irrelevant, and None for unmarked."""
        if photo in self.query.irrelevant:
            return False
        return True if photo in self.query.relevant or photo in self.query.examples else None

    def mark(self, photos: Iterable[int], relevant: bool | None) -> None:
        """Mark photos, or with None clear their marks."""
        chosen, query = frozenset(photos), self.query
        changed = replace(
            query,
            examples=tuple(p for p in query.examples if relevant or p not in chosen),
            relevant=query.relevant | chosen if relevant else query.relevant - chosen,
            irrelevant=query.irrelevant | chosen
            if relevant is False
            else query.irrelevant - chosen,
        )
        self._step("Mark", changed, self.name, rerun=False)

    def start(self, **what: Any) -> None:
        """Begin a new search for `Query` fields; with none, return to browsing."""
        fresh = Query(method=self.query.method, where=self.query.where, **what)
        self._step("New Search" if what else "Clear Search", fresh, None, rerun=True)

    def refine(self, **what: Any) -> None:
        """Change some of what the search looks for, and keep its marks."""
        self._step("Change Search", replace(self.query, cut=None, **what), self.name, rerun=True)

    def adjust(self, **how: Any) -> None:
        """Change the method or the filter, which is no step to undo."""
        self.query = replace(self.query, **how)
        if self.round or self.searching:
            self.run()

    def move_line(self, cut: int | None) -> None:
        """End the matches after `cut` results, or with None where the program would."""
        self._step("Move Line", replace(self.query, cut=cut), self.name, rerun=False)

    def next_round(self) -> None:
        """Learn from the marks so far."""
        if self.round is None or self._marks(self.round.query) != self._marks(self.query):
            self._set(replace(self.query, cut=None), self.name, rerun=False)
        self.run()

    def run(self) -> None:
        """Rank the photos by the query as it stands."""
        query, learner = replace(self.query, cut=None), self._folder.learner
        self.searching = not is_blank(query)
        if self.searching:
            work = lambda task: self._rank(query, task)  # noqa: E731
            learner.submit(work, self._show, "round", Urgency.ROUND, self._failed)
            self.query_changed.emit()
        else:
            learner.cancel("round")
            self._show(None)

    def save(self, name: str) -> None:
        """Keep this search under a name. Later marks are saved with it."""
        self._set(self.query, name, rerun=False)
        self._folder.editor.submit(lambda _: None, lambda _: self.saved_changed.emit())

    def reopen(self, name: str) -> None:
        """Go on with a saved search."""

        def show(stored: dict[str, Any] | None) -> None:
            if stored:
                self._step("Open Search", self._revived(stored), name, rerun=True)

        self._folder.editor.submit(lambda _: self._catalogue.searches.load(self._root, name), show)

    def forget(self, name: str) -> None:
        """Delete a saved search."""
        self.name = None if self.name == name else self.name
        self._folder.editor.submit(
            lambda _: self._catalogue.searches.delete(self._root, name),
            lambda _: self.saved_changed.emit(),
        )

    def restore_last(self) -> None:
        """Bring back the search that was open when this folder was last closed."""

        def show(stored: dict[str, Any] | None) -> None:
            if stored and is_blank(self.query):
                self._set(self._revived(stored["query"]), stored["name"], rerun=True)

        self._folder.editor.submit(lambda _: self._catalogue.settings.get(self._last_key), show)

    def _revived(self, stored: dict[str, Any]) -> Query:
        return replace(Query.from_json(stored), where=self.query.where)

    def _rank(self, query: Query, task: Task) -> Round:
        self._indexing.select_descriptor(needs_text=bool(query.text))
        if not len(self._folder.workspace.snapshot().ids):
            raise InputError("No photo has been indexed yet. Try again in a moment.")
        return run_round(self._folder.workspace, query, task)

    def _show(self, result: Round | None) -> None:
        before = self.round.query if self.round else Query()
        if result is None or subject(result.query) != subject(before):
            self.number, before = 0, Query()
        if result and self._marks(result.query) != self._marks(before):
            self.number += 1
        self.round, self.searching = result, False
        self.query_changed.emit()
        self.round_changed.emit()

    def _failed(self, message: str) -> None:
        self.searching = False
        self.query_changed.emit()
        self._folder.failed.emit(message)

    @staticmethod
    def _marks(query: Query) -> object:
        return query.relevant, query.irrelevant

    def _step(self, label: str, query: Query, name: str | None, rerun: bool) -> None:
        before, old_name = self.query, self.name

        def restore(wanted: Query, named: str | None) -> None:
            # Within one search the name stays, even if it was given after this step.
            kept = named if label in _OTHER_SEARCH else self.name
            self._set(replace(wanted, where=self.query.where), kept, rerun)

        if query != before:
            step = Step(label, lambda: restore(before, old_name), lambda: restore(query, name))
            self._folder.history.record(step)
        self._set(query, name, rerun)

    def _set(self, query: Query, name: str | None, rerun: bool) -> None:
        self.query, self.name = query, name
        self._folder.editor.submit(lambda _: self._store(query, name))
        self.query_changed.emit()
        if rerun:
            self.run()

    def _store(self, query: Query, name: str | None) -> None:
        newest = self._catalogue.photos.newest_id()
        stored = replace(query, where=None, seen_up_to=newest).to_json()
        with self._catalogue.database.transaction():
            self._catalogue.settings.set(self._last_key, {"query": stored, "name": name})
            if name:
                self._catalogue.searches.save(self._root, name, stored)

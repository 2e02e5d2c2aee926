"""Taking a closer look while the user is idle, and keeping it until it can be shown."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from desktop_cbir.gui.state.finder import Finder
from desktop_cbir.gui.state.folder import OpenFolder, Urgency
from desktop_cbir.query import Look, Query
from desktop_cbir.search.rounds import Round
from desktop_cbir.search.session import CLOSER_LOOKS

_IDLE_MILLISECONDS = 1500


def _sought(query: Query) -> object:
    return query.examples, query.pictures, query.text, query.tag, query.where


class IdleLook(QObject):
    """Looks closer once in each round. `waiting` is that round, ranked again with what was seen.

    It never changes the ranking by itself. The view calls `show` if that disturbs nobody, and
    otherwise the look counts from the next round.
    """

    changed = Signal()

    def __init__(self, folder: OpenFolder, finder: Finder) -> None:
        super().__init__(folder)
        self._folder, self._finder = folder, finder
        self.waiting: Round | None = None
        self._last_shown: object = None
        self._timer = QTimer(self, singleShot=True, interval=_IDLE_MILLISECONDS)
        self._timer.timeout.connect(self._look)
        finder.round_changed.connect(self._start_over)
        finder.round_refreshed.connect(self._start_over)
        finder.query_changed.connect(self._drop_if_outdated)
        finder.round_wanted.connect(self._join_next_round)

    def show(self, as_step: bool = False) -> None:
        """Put the waiting round on show. The user can undo that if it is a step."""
        if waiting := self.waiting:
            self._last_shown = self._round_key
            self._finder.search.add_looks(waiting.query.looks, as_step)
            self._finder.show_round(waiting)

    @property
    def _round_key(self) -> object:
        return self._finder.stored.id, _sought(self._finder.query), self._finder.round_number

    def _join_next_round(self) -> None:
        query, waiting = self._finder.query, self.waiting
        # Without new marks, the next round keeps the user's cut-off, and so its ranking.
        if waiting and (query.cut is None or query.marks != waiting.query.marks):
            self._finder.search.add_looks(waiting.query.looks, as_step=False)

    def _drop_if_outdated(self) -> None:
        finder = self._finder
        if finder.is_ranking or (
            finder.round and _sought(finder.round.query) != _sought(finder.query)
        ):
            self._drop()

    def _drop(self) -> None:
        self._folder.looker.cancel("look")
        self._folder.learner.cancel("look")
        self.waiting = None
        self.changed.emit()

    def _start_over(self) -> None:
        self._drop()
        self._timer.start()

    def _look(self) -> None:
        finder = self._finder
        is_due = self._round_key != self._last_shown and self._folder.preferences["look_closer"]
        if finder.round and is_due and not finder.is_ranking:
            look = partial(self._folder.library.searching.look_closer, finder.round, CLOSER_LOOKS)
            self._folder.looker.submit(look, partial(self._rank, finder.round), "look")

    def _rank(self, shown: Round, looks: dict[int, Look]) -> None:
        if looks:
            query = replace(shown.query, looks={**shown.query.looks, **looks})
            rank = partial(self._folder.library.searching.rank, query, last=shown)
            self._folder.learner.submit(rank, self._keep, "look", Urgency.CURVES)

    def _keep(self, ranked: Round) -> None:
        self.waiting = ranked
        self.changed.emit()

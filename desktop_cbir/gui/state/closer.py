"""Taking a closer look while the user is idle, and keeping it until it can be shown."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from desktop_cbir.gui.state.finder import Finder
from desktop_cbir.gui.state.folder import OpenFolder
from desktop_cbir.query import Look
from desktop_cbir.search.session import CLOSER_LOOKS

_IDLE_MILLISECONDS = 1500


class CloserLook(QObject):
    """Looks once in each round. `waiting` has the windows that the search has yet to use.

    It never changes the ranking by itself. The view calls `use` if that disturbs nobody, and
    otherwise they count from the next round.
    """

    changed = Signal()

    def __init__(self, folder: OpenFolder, finder: Finder) -> None:
        super().__init__(folder)
        self._folder, self._finder = folder, finder
        self.waiting: dict[int, Look] = {}
        self._looked_at: object = None
        self._timer = QTimer(self, singleShot=True, interval=_IDLE_MILLISECONDS)
        self._timer.timeout.connect(self._look)
        finder.round_changed.connect(self._start_over)
        finder.round_wanted.connect(self.use)

    def use(self, as_step: bool = False) -> None:
        """Add the waiting windows to the search. The user can undo that if it is a step."""
        looks, self.waiting = self.waiting, {}
        self._finder.search.add_looks(looks, as_step)
        self.changed.emit()

    @property
    def _subject(self) -> object:
        finder = self._finder
        return finder.round and (finder.stored.id, finder.round.query.text, finder.round_number)

    def _start_over(self) -> None:
        self._folder.looker.cancel("look")
        self.waiting = {}
        self.changed.emit()
        self._timer.start()

    def _look(self) -> None:
        finder = self._finder
        is_due = self._subject != self._looked_at and self._folder.preferences["look_closer"]
        if finder.round and is_due and not finder.is_ranking:
            look = partial(self._folder.library.searching.look_closer, finder.round, CLOSER_LOOKS)
            self._folder.looker.submit(look, partial(self._keep, self._subject), "look")

    def _keep(self, subject: object, looks: dict[int, Look]) -> None:
        if subject == self._subject and not self._finder.is_ranking:
            self._looked_at, self.waiting = subject, looks
            self.changed.emit()
